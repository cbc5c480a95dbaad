package lab_test

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hnskit/hnskit/lab"
)

// TestOwnTestsAsWindowsPrograms runs the main module's tests under Wine.
func TestOwnTestsAsWindowsPrograms(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), "go", "test", "-exec", lab.HNSWine(t), "-short", "-count=1", "./...")
	cmd.Dir = ".."
	// Wine has no go command, PowerShell or browser, so the tests that need one must be let off.
	cmd.Env = append(cmd.Environ(), "GOOS=windows", "CI_REQUIRE_TOOLS=0")
	out := lab.Output(t, cmd)
	t.Logf("\n%s", out)
	assert.Regexp(t, `(?m)^ok .*/hnslive\s`, out)
}
