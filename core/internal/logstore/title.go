package logstore

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"kcode.invalid/kcode.git/core/sessionlog"
	"kcode.invalid/kcode.git/core/support/plain"
)

// SameTitle reports whether two titles name one session.
func SameTitle(a, b string) bool { return strings.EqualFold(plain.Line(a), plain.Line(b)) }

// Titled returns the ID of the newest session that was given this title, in any letter case.
func (s Store) Titled(title string) (string, error) {
	infos, err := s.files()
	if err != nil {
		return "", err
	}
	for _, info := range infos {
		s.describe(&info)
		if info.Named && SameTitle(info.Title, title) {
			return info.ID, nil
		}
	}
	return "", fmt.Errorf("%w: none is titled %q", sessionlog.ErrNotFound, title)
}

// ClaimTitle reserves a title that the caller is about to append. It fails with [sessionlog.ErrTitleTaken] if another
// stored session has it, and with [sessionlog.ErrInUse] if one has claimed it that is not stored yet.
//
// The claim is a lock, and lasts until the title is on disk, where [Store.Titled] finds it.
func (l *Log) ClaimTitle(title string) error {
	if current, _ := l.Setting("title"); SameTitle(current, title) {
		return nil
	}
	folded := strings.ToLower(strings.ToUpper(plain.Line(title)))
	claim := l.store.medium.writer(filepath.Join(l.store.dir, fmt.Sprintf("title-%.12x", sha256.Sum256([]byte(folded)))))
	if err := claim.Lock(); err != nil {
		return fmt.Errorf("the session titled %q is %w", title, err)
	}
	id, err := l.store.Titled(title)
	if err == nil {
		err = fmt.Errorf("%w: %s is %q; resume that one, or choose another title", sessionlog.ErrTitleTaken, id, title)
	}
	if !errors.Is(err, sessionlog.ErrNotFound) {
		return errors.Join(err, claim.Close())
	}
	l.releaseTitle()
	l.titleClaim = claim
	return nil
}

func (l *Log) releaseTitle() {
	if l.titleClaim != nil {
		_ = l.titleClaim.Close() // it holds nothing but the lock, which ends either way
		l.titleClaim = nil
	}
}
