package sandbox

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// openWithoutLinks opens a path for mounting, and fails if it leads through a link.
func openWithoutLinks(path string) (*os.File, error) {
	file, err := os.OpenFile(path, unix.O_PATH, 0)
	if err != nil {
		return nil, err
	}
	if opened, _ := os.Readlink(fmt.Sprint("/proc/self/fd/", file.Fd())); opened != path {
		file.Close()
		return nil, fmt.Errorf("%s changed while the sandbox was starting", path)
	}
	return file, nil
}

// memoryFile returns a file that holds data and is on no disk.
func memoryFile(data []byte) (*os.File, error) {
	fd, err := unix.MemfdCreate("rouse", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("memfd_create", err)
	}
	file := os.NewFile(uintptr(fd), "memory")
	if _, err := file.WriteAt(data, 0); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}
