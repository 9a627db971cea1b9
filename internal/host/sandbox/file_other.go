//go:build !linux

package sandbox

import (
	"context"
	"os"
)

func openWithoutLinks(string) (*os.File, error) { return nil, errNotLinux }
func memoryFile([]byte) (*os.File, error)       { return nil, errNotLinux }

type notifier struct{}

func newNotifier(context.Context) (*notifier, error) { return nil, errNotLinux }
func (*notifier) add(string) error                   { return errNotLinux }
func (*notifier) wait() bool                         { return false }
