package main

import (
	"context"
	"embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

//go:embed dll
var dllSources embed.FS

// buildDLLs compiles the stand-ins into system32. It writes its other files under scratch.
func buildDLLs(ctx context.Context, scratch, system32 string) error {
	if err := os.CopyFS(scratch, dllSources); err != nil {
		return err
	}
	inputs := map[string][]string{
		"bcryptprimitives.dll": {"bcryptprimitives.c", "gofixes.c", "-lntdll"},
		"computenetwork.dll":   {"computenetwork.c", "wire.c", "-lole32", "-lws2_32"},
		"vmcompute.dll":        {"vmcompute.c", "wire.c", "-lole32", "-lws2_32"},
	}
	for name, files := range inputs {
		compile := exec.CommandContext(ctx, compiler, "-shared", "-O2", "-s", "-o", filepath.Join(system32, name))
		compile.Args = append(compile.Args, files...)
		compile.Dir = filepath.Join(scratch, "dll")
		compile.Env = append(compile.Environ(), "TMPDIR="+scratch)
		output, err := compile.CombinedOutput()
		if err != nil {
			return fmt.Errorf("compile %s: %w\n%s", name, err, output)
		}
	}
	return nil
}
