package email

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"time"

	"github.com/sluice/sluice/plugin"
)

// sendmail is the carrier that runs a program, without a shell.
type sendmail struct{ program string }

// These exit statuses of sysexits.h blame the mail.
const exitBadData, exitNoUser, exitNoHost = 65, 67, 68

func (s sendmail) open(ctx context.Context, use func(send func(*letter) error) error) error {
	if _, err := exec.LookPath(s.program); err != nil {
		return err
	}
	return use(func(l *letter) error {
		cmd := exec.CommandContext(ctx, s.program, append([]string{"-i", "-f" + l.from, "--"}, l.to...)...)
		cmd.Stdin, cmd.WaitDelay = bytes.NewReader(bytes.ReplaceAll(l.text.Bytes(), []byte("\r\n"), []byte("\n"))), time.Second
		said, err := cmd.CombinedOutput()
		if err == nil || errors.Is(err, exec.ErrWaitDelay) { // a child that delivers may keep the output open
			return nil
		}
		err = fmt.Errorf("%s: %w: %.200s", s.program, err, bytes.TrimSpace(said))
		switch cmd.ProcessState.ExitCode() {
		case exitBadData, exitNoUser, exitNoHost:
			return plugin.Rejected(err)
		}
		return &brokenError{err}
	})
}
