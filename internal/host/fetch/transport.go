package fetch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"
)

// stallLimit is how long a server may send nothing.
var stallLimit = 30 * time.Second

var (
	errStalled = errors.New("the download stalled")
	errCutOff  = errors.New("the download was cut off")
)

var transport = &http.Transport{
	Proxy:             http.ProxyFromEnvironment,
	ForceAttemptHTTP2: true,
	IdleConnTimeout:   time.Minute,
	// Some servers label a .tar.gz as gzip-encoded; unpacking it would change its checksum.
	DisableCompression: true,
}

// watchedTransport adds what go-getter lacks: a timeout for a server that sends nothing, in place of one for the whole
// transfer; an error when the size limit is passed; and error types that classify can tell apart.
type watchedTransport struct{ limit int64 }

func (t watchedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(request.Context())
	stalled := fmt.Errorf("%w: nothing arrived for %s", errStalled, stallLimit)
	body := &watchedBody{ctx: ctx, cancel: cancel, limit: t.limit}
	body.timer = time.AfterFunc(stallLimit, func() { cancel(stalled) })

	response, err := transport.RoundTrip(request.WithContext(ctx))
	if err != nil {
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		body.stop()
		return nil, err
	}
	body.source, response.Body = response.Body, body
	switch {
	case response.StatusCode >= http.StatusBadRequest:
		err = StatusError(response.StatusCode)
	case response.ContentLength > t.limit:
		err = body.tooLarge()
	default:
		return response, nil
	}
	_ = body.Close()
	return nil, err
}

type watchedBody struct {
	source      io.ReadCloser
	ctx         context.Context
	cancel      context.CancelCauseFunc
	timer       *time.Timer
	size, limit int64
}

func (b *watchedBody) Read(p []byte) (int, error) {
	b.timer.Reset(stallLimit)
	n, err := b.source.Read(p)
	b.size += int64(n)
	switch {
	case b.size > b.limit:
		return n, b.tooLarge()
	case err == nil || errors.Is(err, io.EOF):
		return n, err
	case b.ctx.Err() != nil:
		return n, context.Cause(b.ctx)
	}
	return n, fmt.Errorf("%w after %d bytes: %w", errCutOff, b.size, err)
}

func (b *watchedBody) Close() error {
	defer b.stop()
	return b.source.Close()
}

func (b *watchedBody) stop() {
	b.timer.Stop()
	b.cancel(nil)
}

func (b *watchedBody) tooLarge() error {
	return fmt.Errorf("it is larger than the limit of %d MiB", b.limit>>20)
}
