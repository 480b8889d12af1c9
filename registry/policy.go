package registry

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/plugin/policy"
	"kcode.invalid/kcode.git/registry/internal/disk"
	"kcode.invalid/kcode.git/registry/internal/sign"
)

// verify says why none of the keys in these files signed the bundle, and notes those that did.
func (b *unpacked) verify(keyFiles []string) error {
	var unusable error
	verified := false
	for _, path := range keyFiles {
		data, err := disk.Read(path, 1<<20)
		if err != nil {
			unusable = errors.Join(unusable, fmt.Errorf("a trusted key cannot be read: %w", err))
			continue
		}
		keys, err := sign.ParsePublic(data)
		if err != nil {
			unusable = errors.Join(unusable, fmt.Errorf("the trusted key %s cannot be used: %w", path, err))
		}
		for _, key := range keys {
			if slices.ContainsFunc(b.signatures, func(s sign.Signature) bool { return s.Valid(b.ref.Digest, key) }) {
				signer := Signer{sign.ID(key), path}
				verified = true
				if !slices.Contains(b.signers, signer) {
					b.signers = append(b.signers, signer)
				}
			}
		}
	}
	switch {
	case verified:
		return nil
	case unusable != nil:
		return unusable
	case b.unread != nil:
		return fmt.Errorf("its signatures cannot be read: %w", b.unread)
	case !b.source.IsZero():
		return errors.New("it is not signed, as nothing from a folder or from git is; sign a copy with `kcode plugins publish --sign KEY`")
	case len(b.signatures) == 0:
		return errors.New("it is not signed; its author signs it with `kcode plugins publish --sign KEY`")
	}
	return fmt.Errorf("it is signed, but by none of the trusted keys (%s)", strings.Join(keyFiles, ", "))
}

// verifyOrRefetch is [unpacked.verify], with another look at the repository if the cache's signatures will not do.
func (b *unpacked) verifyOrRefetch(ctx context.Context, keyFiles []string) error {
	if err := b.verify(keyFiles); err == nil || b.store == nil {
		return err
	}
	more, unread := sign.Pull(ctx, b.store, b.ref.Digest)
	b.signatures, b.unread, b.store = append(more, b.signatures...), unread, nil
	return b.verify(keyFiles)
}

// policyOrigin returns what the policy asks of a bundle whose files are known to be unchanged.
func (c *Client) policyOrigin(ctx context.Context, b *unpacked) func() (*policy.Origin, error) {
	return func() (*policy.Origin, error) {
		return &policy.Origin{
			Repository: c.portable(b.origin), Digest: b.ref.Digest.String(),
			Unchanged: func() error { return nil },
			Verify:    func(keyFiles []string) error { return b.verifyOrRefetch(ctx, keyFiles) },
		}, nil
	}
}

// allow applies the rules that run no code.
func (c *Client) allow(ctx context.Context, rules *policy.Policy, b *unpacked) error {
	return rules.Allow(policy.Plugin{Name: b.plugin.Name, Grants: b.grants(), Origin: c.policyOrigin(ctx, b)})
}

// enforcePolicy applies the whole policy. The checks come last, so that a refused plugin never runs.
func (c *Client) enforcePolicy(ctx context.Context, rules *policy.Policy, b *unpacked) (passed []string, err error) {
	if err := c.allow(ctx, rules, b); err != nil {
		return nil, err
	}
	return c.runChecks(ctx, rules, b.plugin.Name, b.dir)
}

// runChecks runs those that the policy requires on the plugin at path, and returns their names.
func (c *Client) runChecks(ctx context.Context, rules *policy.Policy, name, path string) (passed []string, err error) {
	for _, check := range []struct {
		name string
		run  func(context.Context, string) error
	}{{"validate", c.opts.Validate}, {"test", c.opts.Test}} {
		file, required := rules.Requires(check.name)
		if !required {
			continue
		}
		err := c.run(ctx, check.run, path)
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if err != nil {
			// A scratch folder's name tells the user nothing.
			reason := strings.NewReplacer(path+string(filepath.Separator), "", fmt.Sprintf("plugin %q: ", name), "").Replace(err.Error())
			return nil, &policy.Refusal{Subject: fmt.Sprintf("plugin %q", name), File: file,
				Reason: fmt.Errorf("the %s check failed: %s", check.name, reason)}
		}
		passed = append(passed, check.name)
	}
	return passed, nil
}

func (c *Client) run(ctx context.Context, check func(context.Context, string) error, path string) error {
	if check == nil {
		return errors.New("this program cannot run it")
	}
	c.calling.Lock()
	defer c.calling.Unlock()
	return check(ctx, path)
}
