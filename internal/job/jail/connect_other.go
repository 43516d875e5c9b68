//go:build !linux

package jail

import (
	"context"
	"errors"
	"os"
)

func connect(context.Context, []string, []string, []service) (*os.File, func(), error) {
	return nil, nil, errors.ErrUnsupported
}
