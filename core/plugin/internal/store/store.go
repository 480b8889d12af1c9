// Package store keeps one plugin's keys and values in a file that processes share.
package store

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"time"

	"go.etcd.io/bbolt"
)

// The limits, in bytes. MaxTotal counts keys and values.
const (
	MaxKey   = 1 << 10
	MaxValue = 4 << 20
	MaxTotal = 64 << 20
)

// The file has two buckets: the plugin's values, and the format's version with the total size.
const (
	version      = 1
	valuesBucket = "values"
	metaBucket   = "meta"
)

// Store is the path of the file, which is made by the first write. It is opened for each operation,
// since bbolt locks it for as long as it is open.
type Store string

// Of returns a plugin's store in the folder of a project's state.
func Of(stateDir, plugin string) Store {
	return Store(filepath.Join(stateDir, "plugins", plugin+".db"))
}

// Get returns nil for a key that has no value.
func (s Store) Get(key string) (value []byte, err error) {
	err = s.use(false, func(values, _ *bbolt.Bucket) error {
		value = bytes.Clone(values.Get([]byte(key)))
		return nil
	})
	return value, err
}

// List returns the keys that start with prefix, sorted.
func (s Store) List(prefix string) ([]string, error) {
	keys := []string{}
	err := s.use(false, func(values, _ *bbolt.Bucket) error {
		cursor, start := values.Cursor(), []byte(prefix)
		for key, _ := cursor.Seek(start); key != nil && bytes.HasPrefix(key, start); key, _ = cursor.Next() {
			keys = append(keys, string(key))
		}
		return nil
	})
	return keys, err
}

// Set stores a value, which is on disk when it returns. A nil value removes the key.
func (s Store) Set(key string, value []byte) error {
	switch {
	case key == "" || len(key) > MaxKey:
		return fmt.Errorf("a key must have 1 to %d bytes, and this one has %d", MaxKey, len(key))
	case len(value) > MaxValue:
		return fmt.Errorf("a value of %d bytes is past the limit of %d MB; split it over several keys", len(value), MaxValue>>20)
	}
	size := func(value []byte) int {
		if value == nil {
			return 0
		}
		return len(key) + len(value)
	}
	return s.use(true, func(values, meta *bbolt.Bucket) error {
		total := number(meta, "size") - size(values.Get([]byte(key))) + size(value)
		if total > MaxTotal {
			return fmt.Errorf("the plugin's storage is full at %d MB; delete some keys", MaxTotal>>20)
		}
		err := errors.Join(setNumber(meta, "version", version), setNumber(meta, "size", total))
		if value == nil {
			return errors.Join(err, values.Delete([]byte(key)))
		}
		return errors.Join(err, values.Put([]byte(key), value))
	})
}

func number(meta *bbolt.Bucket, key string) int {
	n, _ := strconv.Atoi(string(meta.Get([]byte(key))))
	return n
}

func setNumber(meta *bbolt.Bucket, key string, n int) error {
	return meta.Put([]byte(key), []byte(strconv.Itoa(n)))
}

// open lets go of the file if bbolt panics while it holds the lock.
func open(path string, write bool) (db *bbolt.DB, err error) {
	var file *os.File
	defer func() {
		if db == nil && err == nil && file != nil {
			unlock(file)
			_ = file.Close() // the panic is what gets reported
		}
	}()
	return bbolt.Open(path, 0o600, &bbolt.Options{
		ReadOnly: !write, Timeout: 10 * time.Second, NoGrowSync: true,
		OpenFile: func(name string, flag int, mode os.FileMode) (_ *os.File, err error) {
			file, err = os.OpenFile(name, flag, mode)
			return file, err
		},
	})
}

// use runs work in a transaction. A read of a store that was never written runs nothing.
func (s Store) use(write bool, work func(values, meta *bbolt.Bucket) error) (err error) {
	path := string(s)
	if write {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
	} else if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0 {
		return nil
	}
	unusable := func(cause any) error {
		return fmt.Errorf("the plugin's storage %s cannot be used: %v; if it is damaged, move it away to start afresh", path, cause)
	}
	// bbolt panics on a damaged page, and faults on one that a cut-off file lacks.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = unusable(cause)
		}
	}()
	db, err := open(path, write)
	if err != nil {
		return unusable(err)
	}
	defer db.Close()
	tx, err := db.Begin(write)
	if err != nil {
		return unusable(err)
	}
	defer func() { _ = tx.Rollback() }() // fails only after a commit
	values, meta := tx.Bucket([]byte(valuesBucket)), tx.Bucket([]byte(metaBucket))
	switch {
	case meta != nil && number(meta, "version") > version:
		return fmt.Errorf("the plugin's storage %s was written by a newer kcode; update kcode", path)
	case meta == nil && !write:
		return nil
	case meta == nil:
		if values, err = tx.CreateBucket([]byte(valuesBucket)); err == nil {
			meta, err = tx.CreateBucket([]byte(metaBucket))
		}
		if err != nil {
			return unusable(err)
		}
	}
	if err := work(values, meta); err != nil || !write {
		return err
	}
	return tx.Commit()
}
