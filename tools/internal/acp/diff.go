package acp

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/core/tool"
)

// maxWhole is the size up to which a changed file is sent whole, in bytes. Past it, only the changed parts are.
const maxWhole = 1 << 20

// changeContent returns changes as whole files before and after, or nil if any is too large or not known.
func changeContent(changes []tool.Change) (content []sdk.ToolCallContent) {
	for _, change := range changes {
		switch {
		case max(len(change.Before), len(change.After)) > maxWhole || change.Before == change.After && !change.Created:
			return nil
		case change.Created:
			content = append(content, sdk.ToolDiffContent(change.Path, change.After))
		default:
			content = append(content, sdk.ToolDiffContent(change.Path, change.After, change.Before))
		}
	}
	return content
}

// firstChangedLine returns where an editor that follows the agent should go, counted from 1, or nil.
func firstChangedLine(changes []tool.Change, path string) *int64 {
	for _, change := range changes {
		if change.Path != path || change.Removed {
			continue
		}
		same := 0
		for same < min(len(change.Before), len(change.After)) && change.Before[same] == change.After[same] {
			same++
		}
		return new(int64(strings.Count(change.After[:same], "\n") + 1))
	}
	return nil
}

// diffContent returns a unified diff as the text before and after each of its hunks. That is all there is
// of a change that waits for approval, or that was made in an earlier run.
func (c *conversation) diffContent(diff string, effects []tool.Effect) (content []sdk.ToolCallContent) {
	if diff == "" {
		return nil
	}
	hunks, whole := parseDiff(diff)
	if !whole {
		return textContent(plain.Fence("diff", plain.Visible(diff)))
	}
	root, _ := c.session().Folders()
	for _, h := range hunks {
		path := filepath.Join(root, h.file)
		// A diff names a file outside the project without its first slash.
		for _, effect := range effects {
			if effect.Kind == tool.Write && strings.TrimPrefix(filepath.ToSlash(effect.Target), "/") == h.file {
				path = effect.Target
			}
		}
		if h.created {
			content = append(content, sdk.ToolDiffContent(path, h.after))
		} else {
			content = append(content, sdk.ToolDiffContent(path, h.after, h.before))
		}
	}
	return content
}

type hunk struct {
	file, before, after string
	created             bool
}

// parseDiff reports false if a diff holds anything but whole hunks, such as a note that it was cut short.
func parseDiff(diff string) (hunks []hunk, whole bool) {
	lines := slices.Collect(strings.Lines(diff))
	var from, to string
	for len(lines) > 0 {
		line := strings.TrimSuffix(lines[0], "\n")
		lines = lines[1:]
		switch {
		case strings.HasPrefix(line, "--- "):
			from = line[4:]
		case strings.HasPrefix(line, "+++ "):
			to = line[4:]
		case strings.HasPrefix(line, "@@ ") && from != "" && to != "":
			h := hunk{file: strings.TrimPrefix(to, "b/"), created: from == "/dev/null"}
			if to == "/dev/null" {
				h.file = strings.TrimPrefix(from, "a/")
			}
			var ok bool
			if h.before, h.after, lines, ok = cutHunk(line, lines); !ok {
				return nil, false
			}
			hunks = append(hunks, h)
		default:
			return nil, false
		}
	}
	return hunks, len(hunks) > 0
}

// cutHunk reads as many lines as the hunk's header counts, since a removed line may look like the next header.
func cutHunk(header string, lines []string) (before, after string, rest []string, ok bool) {
	fields := strings.Fields(header)
	if len(fields) < 3 {
		return "", "", nil, false
	}
	oldLeft, newLeft := lineCount(fields[1]), lineCount(fields[2])
	var oldText, newText strings.Builder
	for oldLeft > 0 || newLeft > 0 {
		if len(lines) == 0 || !strings.ContainsAny(lines[0][:1], " -+") {
			return "", "", nil, false
		}
		sign, text := lines[0][0], lines[0][1:]
		lines = lines[1:]
		if len(lines) > 0 && strings.HasPrefix(lines[0], `\`) { // "\ No newline at end of file"
			text, lines = strings.TrimSuffix(text, "\n"), lines[1:]
		}
		if sign != '+' {
			oldText.WriteString(text)
			oldLeft--
		}
		if sign != '-' {
			newText.WriteString(text)
			newLeft--
		}
	}
	return oldText.String(), newText.String(), lines, oldLeft == 0 && newLeft == 0
}

// lineCount returns the count of a range such as "-12,3", or -1.
func lineCount(lines string) int {
	_, count, counted := strings.Cut(lines, ",")
	if !counted {
		return 1
	}
	n, err := strconv.Atoi(count)
	if err != nil {
		return -1
	}
	return n
}
