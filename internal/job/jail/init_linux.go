package jail

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"syscall"
)

// The exit codes that a shell would use.
const (
	exitCannotRun = 126
	exitSignalled = 128
)

// Any program that links this package can be the jail's first process, so
// there is no helper to install and no main function to remember to call it.
func init() {
	if len(os.Args) == 0 || os.Args[0] != initPath {
		return
	}
	code, err := runAsInit(os.NewFile(3, "control"))
	if err != nil {
		fmt.Fprintln(os.Stderr, "jail:", err)
		code = exitCannotRun
	}
	syscall.Exit(code)
}

// runAsInit runs the program that the job asks for. When process 1 exits, the
// kernel ends every other process in the jail before bubblewrap can return, so
// nothing still writes the workspace while the job reads it.
func runAsInit(control *os.File) (int, error) {
	var r request
	fromJob := json.NewDecoder(control)
	if err := fromJob.Decode(&r); err != nil {
		return 0, err
	}
	for _, address := range r.Listen {
		if err := sendListener(control, address); err != nil {
			return 0, err
		}
	}
	if r.Serves {
		syscall.CloseOnExec(int(control.Fd()))
		go sendConnections(control, fromJob)
	} else if err := control.Close(); err != nil {
		return 0, err
	}

	program, err := syscall.ForkExec(r.Argv[0], r.Argv, &syscall.ProcAttr{Env: r.Env, Files: []uintptr{0, 1, 2}})
	if err != nil {
		return 0, fmt.Errorf("cannot run %s: %w; if it needs a folder that the jail hides, add that to %s", r.Argv[0], err, ReadVariable)
	}
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		switch {
		case err != nil && !errors.Is(err, syscall.EINTR):
			return 0, err
		case pid == program && status.Signaled():
			return exitSignalled + int(status.Signal()), nil
		case pid == program:
			return status.ExitStatus(), nil
		}
	}
}

// sendListener listens on the jail's own loopback, and hands the socket out to the job.
func sendListener(control *os.File, address string) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	defer listener.Close()
	return sendSocket(control, listener.(*net.TCPListener))
}

// sendConnections connects to each port of the jail's loopback that the job asks for, and hands the socket out.
// Sockets only ever leave the jail: with one of the runner's, jailed code could connect anywhere.
func sendConnections(control *os.File, fromJob *json.Decoder) {
	var port int
	for fromJob.Decode(&port) == nil {
		conn, err := net.DialTCP("tcp", nil, &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})
		if err != nil {
			conn, err = net.DialTCP("tcp", nil, &net.TCPAddr{IP: net.IPv6loopback, Port: port})
		}
		if err == nil {
			err = sendSocket(control, conn)
			_ = conn.Close()
		}
		if err != nil {
			_, _ = control.Write([]byte{0})
		}
	}
}

func sendSocket(control *os.File, socket syscall.Conn) error {
	raw, err := socket.SyscallConn()
	if err != nil {
		return err
	}
	var sendErr error
	err = raw.Control(func(fd uintptr) {
		sendErr = syscall.Sendmsg(int(control.Fd()), []byte{0}, syscall.UnixRights(int(fd)), nil, 0)
	})
	return errors.Join(err, sendErr)
}
