package vm

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	lua "github.com/yuin/gopher-lua"
)

func (s *State) openOS() {
	s.library("os", functions{
		"clock":    s.Varying(func(L *lua.LState) int { return push(L, lua.LNumber(time.Since(s.started).Seconds())) }),
		"date":     s.Varying(date),
		"difftime": func(L *lua.LState) int { return push(L, lua.LNumber(numberArg(L, 1)-optional(L, 2, numberArg, 0))) },
		"time":     s.Varying(unixTime),
	})
	s.library("io", functions{"write": func(L *lua.LState) int {
		var line strings.Builder
		for i := range L.GetTop() {
			line.WriteString(StringArg(L, i+1))
		}
		s.Blocking(func(ctx context.Context) { s.Print(ctx, strings.TrimSuffix(line.String(), "\n")) })
		return 0
	}})
}

func unixTime(L *lua.LState) int {
	t := optional(L, 1, TableArg, nil)
	if t == nil {
		return push(L, lua.LNumber(time.Now().Unix()))
	}
	field := func(name string, otherwise int) int {
		if n, ok := asNumber(L.GetField(t, name)); ok {
			return int(n)
		}
		if otherwise < 0 {
			Fail(L, "field '%s' missing in date table", name)
		}
		return otherwise
	}
	day, month, year := field("day", -1), time.Month(field("month", -1)), field("year", -1)
	return push(L, lua.LNumber(time.Date(year, month, day, field("hour", 12), field("min", 0), field("sec", 0), 0, time.Local).Unix()))
}

func date(L *lua.LState) int {
	layout, utc := strings.CutPrefix(optional(L, 1, StringArg, "%c"), "!")
	t := time.Now()
	if L.Get(2) != lua.LNil {
		t = time.Unix(int64(numberArg(L, 2)), 0)
	}
	if utc {
		t = t.In(time.FixedZone("GMT", 0))
	}
	if layout != "*t" {
		checkSize(L, 16*float64(len(layout)))
		return push(L, lua.LString(strftime(t, layout)))
	}
	fields := L.CreateTable(0, 9)
	values := [...]int{t.Year(), int(t.Month()), t.Day(), t.Hour(), t.Minute(), t.Second(), int(t.Weekday()) + 1, t.YearDay()}
	for i, name := range [...]string{"year", "month", "day", "hour", "min", "sec", "wday", "yday"} {
		fields.RawSetString(name, lua.LNumber(values[i]))
	}
	fields.RawSetString("isdst", lua.LBool(t.IsDST()))
	return push(L, fields)
}

// layouts holds the Go layout for each conversion of C's strftime that has one.
var layouts = [256]string{
	'a': "Mon", 'A': "Monday", 'b': "Jan", 'h': "Jan", 'B': "January", 'c': time.ANSIC, 'd': "02", 'e': "_2",
	'D': "01/02/06", 'x': "01/02/06", 'F': time.DateOnly, 'H': "15", 'I': "03", 'j': "002", 'm': "01", 'M': "04",
	'p': "PM", 'P': "pm", 'r': "03:04:05 PM", 'R': "15:04", 'S': "05", 'T': time.TimeOnly, 'X': time.TimeOnly,
	'y': "06", 'Y': "2006", 'z': "-0700", 'Z': "MST", 'n': "\n", 't': "\t", '%': "%",
}

func strftime(t time.Time, layout string) string {
	var out []byte
	for i := 0; i < len(layout); i++ {
		if layout[i] != '%' || i+1 == len(layout) {
			out = append(out, layout[i])
			continue
		}
		i++
		out = append(out, conversion(t, layout[i])...)
	}
	return string(out)
}

func conversion(t time.Time, c byte) string {
	if layout := layouts[c]; layout != "" {
		return t.Format(layout)
	}
	isoYear, isoWeek := t.ISOWeek()
	sinceSunday, sinceMonday := int(t.Weekday()), (int(t.Weekday())+6)%7
	switch c {
	case 'C':
		return fmt.Sprintf("%02d", t.Year()/100)
	case 'G':
		return strconv.Itoa(isoYear)
	case 'g':
		return fmt.Sprintf("%02d", isoYear%100)
	case 'V':
		return fmt.Sprintf("%02d", isoWeek)
	case 'U':
		return fmt.Sprintf("%02d", (t.YearDay()+6-sinceSunday)/7)
	case 'W':
		return fmt.Sprintf("%02d", (t.YearDay()+6-sinceMonday)/7)
	case 'u':
		return strconv.Itoa(sinceMonday + 1)
	case 'w':
		return strconv.Itoa(sinceSunday)
	case 'k':
		return fmt.Sprintf("%2d", t.Hour())
	case 'l':
		return fmt.Sprintf("%2s", t.Format("3"))
	case 's':
		return strconv.FormatInt(t.Unix(), 10)
	}
	return string([]byte{'%', c})
}
