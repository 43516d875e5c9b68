//go:build !linux

package jail

import (
	"context"
	"errors"
	"net"
	"os"
)

type link struct{ inside *os.File }

func connect(context.Context, request, []endpoint) (*link, error) { return nil, errors.ErrUnsupported }

func (*link) dial(int) (net.Conn, error) { return nil, errors.ErrUnsupported }

func (*link) close() {}
