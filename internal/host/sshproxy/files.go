package sshproxy

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"

	"github.com/pkg/sftp"
)

// upload is a file that the client is sending. It is written to SpoolDir, and goes to Store once it is complete.
type upload struct {
	*os.File
	path   string
	store  func(path, spooled string) error
	broken error
}

func (s *Server) newUpload(path string) (*upload, error) {
	file, err := os.CreateTemp(s.options.SpoolDir, "upload")
	if err != nil {
		return nil, err
	}
	return &upload{File: file, path: path, store: s.options.Store}, nil
}

// TransferError marks the file as incomplete. The SFTP server calls it when the client goes away.
func (u *upload) TransferError(err error) { u.broken = err }

// Close passes a complete file to Store, and removes an incomplete one.
func (u *upload) Close() error {
	if err := errors.Join(u.broken, u.File.Close()); err != nil {
		_ = os.Remove(u.Name())
		return err
	}
	return u.store(u.path, u.Name())
}

// serveSFTP receives files from the scp of OpenSSH 9 and later.
func (s *Server) serveSFTP(channel io.ReadWriter) error {
	files := writeOnlyFS{s}
	// The channel has to stay open for the exit status.
	stream := struct {
		io.ReadCloser
		io.Writer
	}{io.NopCloser(channel), channel}
	err := sftp.NewRequestServer(stream, sftp.Handlers{FileGet: files, FilePut: files, FileCmd: files, FileList: files}).Serve()
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// writeOnlyFS is an SFTP file system that accepts uploads, and has nothing to list or read.
type writeOnlyFS struct{ server *Server }

func (w writeOnlyFS) Filewrite(request *sftp.Request) (io.WriterAt, error) {
	return w.server.newUpload(request.Filepath)
}

// Filecmd accepts and ignores Setstat, with which scp sets the size of the file that it has just written.
func (writeOnlyFS) Filecmd(request *sftp.Request) error {
	if request.Method == "Setstat" {
		return nil
	}
	return sftp.ErrSSHFxOpUnsupported
}

func (writeOnlyFS) Filelist(*sftp.Request) (sftp.ListerAt, error) { return nil, os.ErrNotExist }

func (writeOnlyFS) Fileread(*sftp.Request) (io.ReaderAt, error) {
	return nil, sftp.ErrSSHFxOpUnsupported
}

// scpCommand matches the command that scp before OpenSSH 9 runs on the server to upload one file.
var scpCommand = regexp.MustCompile(`^scp (?:-v )*-t (?:-- )?(.+)$`)

// serveSCP receives that file. Each step of the protocol is answered with a zero byte.
func (s *Server) serveSCP(channel io.ReadWriter, path string) error {
	in := bufio.NewReader(channel)
	acknowledge := func() error {
		_, err := channel.Write([]byte{0})
		return err
	}
	if err := acknowledge(); err != nil {
		return err
	}
	header, err := in.ReadSlice('\n')
	if err != nil {
		return err
	}
	var mode, size int64
	if _, err := fmt.Sscanf(string(header), "C%o %d", &mode, &size); err != nil {
		return fmt.Errorf("scp: expected a file, got %q", header)
	}
	file, err := s.newUpload(path)
	if err != nil {
		return err
	}
	if err := acknowledge(); err != nil {
		file.TransferError(err)
	} else if _, err := io.CopyN(file, in, size); err != nil {
		file.TransferError(err)
	} else if end, err := in.ReadByte(); err != nil || end != 0 {
		file.TransferError(errors.New("scp: the sender gave up"))
	}
	if err := file.Close(); err != nil {
		return err
	}
	return acknowledge()
}
