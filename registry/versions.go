package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"kcode.invalid/kcode.git/registry/internal/lockfile"
	"kcode.invalid/kcode.git/registry/internal/oci"
)

// latest is the tag of a plugin that has no version.
const latest = "latest"

// versionOf returns the version that a tag names, with the "v" that package semver wants, or "".
func versionOf(tag string) string {
	version := "v" + strings.ReplaceAll(strings.TrimPrefix(tag, "v"), "_", "+")
	if release, _, _ := strings.Cut(version, "+"); semver.Canonical(version) != release {
		return ""
	}
	return version
}

// versionTags returns the tags that are versions, newest first.
func versionTags(tags []string) []string {
	versions := slices.DeleteFunc(append([]string{}, tags...), func(tag string) bool { return versionOf(tag) == "" })
	slices.SortFunc(versions, func(a, b string) int { return cmp.Or(semver.Compare(versionOf(b), versionOf(a)), cmp.Compare(b, a)) })
	return slices.Compact(versions)
}

// checkTag keeps a version's tag from standing for another version, as when an old signed bundle is
// passed off as the newest.
func checkTag(tag, version string) error {
	if claimed := versionOf(tag); claimed != "" && semver.Compare(claimed, "v"+version) != 0 {
		return fmt.Errorf("the tag is %s, but plugin.toml has the version %s", tag, version)
	}
	return nil
}

var errRepublished = errors.New("was published again with other bytes")

// checkVersionTags returns [errRepublished] if a tag for the locked version no longer names the locked digest.
// kcode never moves such a tag, so somebody else has.
func checkVersionTags(ctx context.Context, store oci.Store, tags []string, locked lockfile.Entry) error {
	for _, tag := range tags {
		if versionOf(tag) != "v"+locked.Version {
			continue
		}
		document, err := store.Manifest(ctx, tag)
		if errors.Is(err, oci.ErrNotFound) {
			continue
		}
		if err != nil {
			return err
		}
		if now := oci.Digest(document).String(); now != locked.Digest {
			return fmt.Errorf("version %s %w: its tag now holds %s, and the lock has %s. Your copy is unchanged. "+
				"Ask its author why, and see the difference with `kcode plugins install %s:%s --diff`",
				locked.Version, errRepublished, now, locked.Digest, locked.Source, tag)
		}
	}
	return nil
}

// newest returns the tag of the newest version on a channel, or "".
func newest(tags []string, channel string) (string, error) {
	var stages []string
	switch strings.ToLower(channel) {
	case "", "stable":
	case "rc":
		stages = []string{"-rc"}
	case "beta":
		stages = []string{"-rc", "-beta"}
	case "alpha":
		stages = []string{"-"}
	default:
		return "", fmt.Errorf("updater.default_channel is %q, but must be stable, rc, beta or alpha", channel)
	}
	for _, tag := range versionTags(tags) {
		stage := strings.ToLower(semver.Prerelease(versionOf(tag)))
		if stage == "" || slices.ContainsFunc(stages, func(prefix string) bool { return strings.HasPrefix(stage, prefix) }) {
			return tag, nil
		}
	}
	return "", nil
}

func listTags(ctx context.Context, store oci.Store, ref oci.Ref) ([]string, error) {
	tags, err := store.Tags(ctx)
	if errors.Is(err, oci.ErrNotFound) {
		return nil, fmt.Errorf("nothing is published at %s; check the reference", ref.Repository())
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", ref.Repository(), err)
	}
	return tags, nil
}

// defaultTag returns the tag that a reference with none stands for.
func (c *Client) defaultTag(ctx context.Context, store oci.Store, ref oci.Ref) (string, error) {
	tags, err := listTags(ctx, store, ref)
	if err != nil {
		return "", err
	}
	tag, err := newest(tags, c.config().Updater.DefaultChannel)
	switch {
	case tag != "" || err != nil:
		return tag, err
	case len(versionTags(tags)) == 0 && slices.Contains(tags, latest):
		return latest, nil
	}
	return "", fmt.Errorf("%s has no release%s", ref.Repository(), suggestTags(tags))
}

// suggestTags ends an error with the tags that a user could name.
func suggestTags(tags []string) string {
	others := slices.DeleteFunc(slices.Clone(tags), func(tag string) bool { return versionOf(tag) != "" || strings.HasPrefix(tag, "sha256-") })
	if tags = append(versionTags(tags), others...); len(tags) == 0 {
		return "; check the reference"
	}
	return "; name one of its tags: " + strings.Join(tags[:min(len(tags), 8)], ", ")
}
