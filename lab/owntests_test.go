package lab_test

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hnskit/hnskit/lab"
)

func TestOwnTestsAsWindowsPrograms(t *testing.T) {
	out := testAsWindows(t, "./...")
	t.Logf("\n%s", out)
	assert.Regexp(t, `(?m)^ok .*/rules\s`, out)
}

// A skipped test passes too, so this asks for those that call HNS by name.
func TestHNSLiveReachesTheFake(t *testing.T) {
	out := testAsWindows(t, "-v", "./hnslive")
	for _, name := range []string{"TestLiveRead", "TestLiveBehaviour", "TestCaptureGivesWhatTheFakeHolds"} {
		assert.Contains(t, out, "--- PASS: "+name+" ")
	}
}

// testAsWindows runs tests of the main module under Wine, and returns what they print if they pass.
func testAsWindows(t *testing.T, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", "test", "-exec", lab.HNSWine(t), "-count=1")
	cmd.Args = append(cmd.Args, args...)
	cmd.Dir = ".."
	// Wine has no go command, PowerShell or browser, so the tests that need one must be let off.
	cmd.Env = append(cmd.Environ(), "GOOS=windows", "CI_REQUIRE_TOOLS=0")
	return lab.Output(t, cmd)
}
