package testguest

import (
	"bytes"
	"context"
	"net"
	"sync"
	"time"
)

// Relay is a TCP proxy on loopback that simulates the network between Packer and a guest.
type Relay struct {
	listener  net.Listener
	target    string
	roundTrip time.Duration

	mu sync.Mutex
	// open is the context of the current connections. drop cancels it, which closes them.
	open context.Context
	drop context.CancelFunc
	// untilCut is how many more bytes may be uploaded; 0 means any number.
	untilCut int
}

// NewRelay listens on a free port and forwards to target. Each byte is delayed by half of roundTrip,
// which does not limit throughput, and a new connection costs one more round trip.
func NewRelay(target string, roundTrip time.Duration) (*Relay, error) {
	listener, err := net.Listen("tcp", Host+":0")
	if err != nil {
		return nil, err
	}
	r := &Relay{listener: listener, target: target, roundTrip: roundTrip}
	r.open, r.drop = context.WithCancel(context.Background())
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go r.serve(client)
		}
	}()
	return r, nil
}

// Port returns the port on Host where the relay listens.
func (r *Relay) Port() int { return r.listener.Addr().(*net.TCPAddr).Port }

// Drop closes every open connection. New ones are still accepted.
func (r *Relay) Drop() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.drop()
	r.open, r.drop = context.WithCancel(context.Background())
}

// CutAfter lets n more bytes reach the target, then closes the connection that carried the last one.
// It acts once.
func (r *Relay) CutAfter(n int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.untilCut = n
}

// Close stops listening and closes every connection.
func (r *Relay) Close() {
	_ = r.listener.Close()
	r.Drop()
}

func (r *Relay) serve(client net.Conn) {
	defer client.Close()
	r.mu.Lock()
	open := r.open
	r.mu.Unlock()

	time.Sleep(r.roundTrip)
	server, err := net.Dial("tcp", r.target)
	if err != nil {
		return
	}
	defer server.Close()

	ctx, hangUp := context.WithCancel(open)
	defer hangUp()
	go func() {
		r.forward(ctx, server, client, r.allowUpload)
		hangUp()
	}()
	go func() {
		r.forward(ctx, client, server, func(n int) (int, bool) { return n, false })
		hangUp()
	}()
	<-ctx.Done()
}

// allowUpload returns how many of n bytes may pass, and whether they are the connection's last.
func (r *Relay) allowUpload(n int) (int, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.untilCut == 0 {
		return n, false
	}
	n = min(n, r.untilCut)
	r.untilCut -= n
	return n, r.untilCut == 0
}

// forward copies from src to dst, reading ahead while earlier bytes wait out their delay.
func (r *Relay) forward(ctx context.Context, dst, src net.Conn, allow func(int) (int, bool)) {
	type packet struct {
		data []byte
		due  time.Time
	}
	inFlight := make(chan packet, 4096)
	go func() {
		defer close(inFlight)
		buf := make([]byte, 64<<10)
		for {
			n, err := src.Read(buf)
			n, last := allow(n)
			select {
			case inFlight <- packet{bytes.Clone(buf[:n]), time.Now().Add(r.roundTrip / 2)}:
			case <-ctx.Done():
				return
			}
			if last || err != nil {
				return
			}
		}
	}()
	for p := range inFlight {
		time.Sleep(time.Until(p.due))
		if _, err := dst.Write(p.data); err != nil {
			return
		}
	}
}
