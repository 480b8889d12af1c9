package registry

import (
	"context"
	"errors"
	"io"
	"os"
	"sync"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"kcode.invalid/kcode.git/registry/internal/oci"
)

// download reads from a store, and saves the bundle's layer on the way.
type download struct {
	store    oci.Store
	unpacked *unpacked
	client   *Client
}

func (d download) Read(ctx context.Context, blob v1.Descriptor, use func(io.Reader) error) error {
	if blob.Digest != d.unpacked.layer.Digest {
		return d.store.Read(ctx, blob, use)
	}
	return d.store.Read(ctx, blob, func(r io.Reader) error {
		file, err := os.Create(d.unpacked.layerFile())
		if err != nil {
			return err
		}
		// Receiving and unpacking each hash and write every byte, so each gets a goroutine.
		out, in := io.Pipe()
		var unpacking sync.WaitGroup
		var useErr error
		unpacking.Go(func() {
			useErr = use(out)
			_, _ = io.Copy(io.Discard, out) // the sender reports its own error
		})
		_, err = io.CopyBuffer(io.MultiWriter(file, d.client.meter(d.unpacked.ref, blob.Size), in), r, make([]byte, 256<<10))
		in.CloseWithError(err)
		unpacking.Wait()
		if err == nil {
			err = useErr
		}
		return errors.Join(err, file.Close())
	})
}

// meter reports the bytes that are written to it as progress.
type meter struct {
	report      func(repository string, done, total int64)
	repository  string
	done, total int64
}

func (c *Client) meter(ref oci.Ref, total int64) *meter {
	return &meter{report: c.opts.Progress, repository: ref.Repository(), total: total}
}

func (m *meter) Write(p []byte) (int, error) {
	m.done += int64(len(p))
	if m.report != nil {
		m.report(m.repository, min(m.done, m.total), m.total)
	}
	return len(p), nil
}
