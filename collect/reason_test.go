package collect

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestFailureReason(t *testing.T) {
	const details = `
    + CategoryInfo          : PermissionDenied: (:) [Get-NetAdapter], CimException
    + FullyQualifiedErrorId : HRESULT 0x80041003,Microsoft.Management.Infrastructure.CimCmdlets.GetCimI
   nstanceCommand
 `
	const quote = "\n+ Get-NetAdapter | Format-List\n+ ~~~~~~~~~~~~~~"
	for name, tt := range map[string]struct{ stderr, want string }{
		"nothing":                 {"\n", ""},
		"kubectl after a warning": {"Warning: it is old\nerror: no context\n", "error: no context"},
		"5.1":                     {"Get-NetAdapter : Denied\nAt line:1 char:1" + quote + details, "Get-NetAdapter : Denied"},
		"5.1 in German, wrapped":  {"Zugriff \nverweigert\nIn Zeile:1 Zeichen:1" + quote + details, "Zugriff verweigert"},
		"5.1 in Japanese":         {"拒否されました\n発生場所 行:1 文字:1" + quote + details, "拒否されました"},
		"5.1 without a position":  {"It is denied." + details, "It is denied."},
		"7 in colour":             {"\x1b[31;1mGet-Item: \x1b[31;1mDenied\x1b[0m\n", "Get-Item: Denied"},
		"7, wrapped":              {"Get-Item:\nLine |\n   2 |  Get-Item\n     |  ~~~~\n     | It is\n     | denied.", "It is denied."},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, tt.want, failureReason(tt.stderr))
			assert.Equal(t, tt.want, failureReason(strings.ReplaceAll(tt.stderr, "\n", "\r\n")))
		})
	}
}
