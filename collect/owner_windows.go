package collect

import (
	"errors"
	"fmt"

	"golang.org/x/sys/windows"
)

// checkOwner fails unless a file belongs to the user, the administrators or the system.
func checkOwner(file string) error {
	descriptor, err := windows.GetNamedSecurityInfo(file, windows.SE_FILE_OBJECT, windows.OWNER_SECURITY_INFORMATION)
	if err != nil {
		return fmt.Errorf("reading its owner: %w", err)
	}
	owner, _, err := descriptor.Owner()
	if err != nil {
		return fmt.Errorf("reading its owner: %w", err)
	}
	return checkTrusted(owner)
}

func checkTrusted(owner *windows.SID) error {
	user, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil {
		return err
	}
	switch {
	case owner == nil:
		return errors.New("it has no owner")
	case owner.Equals(user.User.Sid),
		owner.IsWellKnown(windows.WinBuiltinAdministratorsSid),
		owner.IsWellKnown(windows.WinLocalSystemSid):
		return nil
	}
	return fmt.Errorf("it belongs to another account, %v", owner)
}
