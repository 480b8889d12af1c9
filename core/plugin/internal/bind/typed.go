package bind

import (
	"encoding/json"

	"kcode.invalid/kcode.git/core/plugin/abi"
	"kcode.invalid/kcode.git/core/plugin/internal/wire"
)

// Param is a parameter whose argument is decoded into a T. One that is left out has T's zero value.
type Param[T any] abi.Param

// Opt returns the parameter as one that may be left out.
func (p Param[T]) Opt() Param[T] {
	p.Optional = true
	return p
}

// Arg is a parameter whose type is given in the notation of [abi.Param].
func Arg[T any](name, kind string) Param[T] { return Param[T]{Name: name, Type: kind} }

// String is a parameter that takes text.
func String(name string) Param[string] { return Arg[string](name, "string") }

// Bytes is a parameter that takes a string which need not be text.
func Bytes(name string) Param[abi.Bytes] { return Arg[abi.Bytes](name, "bytes") }

// Int is a parameter that takes a whole number.
func Int(name string) Param[int] { return Arg[int](name, "integer") }

// Any is a parameter that takes any value, nil too.
func Any(name string) Param[json.RawMessage] { return Raw(name, "any") }

// Raw is a parameter whose argument the function decodes itself.
func Raw(name, kind string) Param[json.RawMessage] { return Arg[json.RawMessage](name, kind) }

// Fun is a parameter that takes a function of the plugin's, of a type such as "fun(text: string): any".
func Fun(name, kind string) Param[wire.Func] { return Arg[wire.Func](name, kind) }

// Func0 binds a function with no parameters and a result.
func Func0[R any](f abi.Function, run func(Call) (R, error)) Entry {
	return newEntry(f, nil, func(c Call, _ func(...any) error) (any, error) { return run(c) })
}

// Func1 binds a function with one parameter and a result.
func Func1[A, R any](f abi.Function, p1 Param[A], run func(Call, A) (R, error)) Entry {
	params := []abi.Param{abi.Param(p1)}
	return newEntry(f, params, func(c Call, scan func(...any) error) (any, error) {
		var arg1 A
		if err := scan(&arg1); err != nil {
			return nil, err
		}
		return run(c, arg1)
	})
}

// Func2 binds a function with two parameters and a result.
func Func2[A, B, R any](f abi.Function, p1 Param[A], p2 Param[B], run func(Call, A, B) (R, error)) Entry {
	params := []abi.Param{abi.Param(p1), abi.Param(p2)}
	return newEntry(f, params, func(c Call, scan func(...any) error) (any, error) {
		var arg1 A
		var arg2 B
		if err := scan(&arg1, &arg2); err != nil {
			return nil, err
		}
		return run(c, arg1, arg2)
	})
}

// Func3 binds a function with three parameters and a result.
func Func3[A, B, C, R any](f abi.Function, p1 Param[A], p2 Param[B], p3 Param[C], run func(Call, A, B, C) (R, error)) Entry {
	params := []abi.Param{abi.Param(p1), abi.Param(p2), abi.Param(p3)}
	return newEntry(f, params, func(c Call, scan func(...any) error) (any, error) {
		var arg1 A
		var arg2 B
		var arg3 C
		if err := scan(&arg1, &arg2, &arg3); err != nil {
			return nil, err
		}
		return run(c, arg1, arg2, arg3)
	})
}

// Func4 binds a function with four parameters and a result.
func Func4[A, B, C, D, R any](
	f abi.Function, p1 Param[A], p2 Param[B], p3 Param[C], p4 Param[D], run func(Call, A, B, C, D) (R, error),
) Entry {
	params := []abi.Param{abi.Param(p1), abi.Param(p2), abi.Param(p3), abi.Param(p4)}
	return newEntry(f, params, func(c Call, scan func(...any) error) (any, error) {
		var arg1 A
		var arg2 B
		var arg3 C
		var arg4 D
		if err := scan(&arg1, &arg2, &arg3, &arg4); err != nil {
			return nil, err
		}
		return run(c, arg1, arg2, arg3, arg4)
	})
}

// Proc0 binds a function with no parameters and no result.
func Proc0(f abi.Function, run func(Call) error) Entry {
	return newEntry(f, nil, func(c Call, _ func(...any) error) (any, error) { return nil, run(c) })
}

// Proc1 binds a function with one parameter and no result.
func Proc1[A any](f abi.Function, p1 Param[A], run func(Call, A) error) Entry {
	params := []abi.Param{abi.Param(p1)}
	return newEntry(f, params, func(c Call, scan func(...any) error) (any, error) {
		var arg1 A
		if err := scan(&arg1); err != nil {
			return nil, err
		}
		return nil, run(c, arg1)
	})
}

// Proc2 binds a function with two parameters and no result.
func Proc2[A, B any](f abi.Function, p1 Param[A], p2 Param[B], run func(Call, A, B) error) Entry {
	params := []abi.Param{abi.Param(p1), abi.Param(p2)}
	return newEntry(f, params, func(c Call, scan func(...any) error) (any, error) {
		var arg1 A
		var arg2 B
		if err := scan(&arg1, &arg2); err != nil {
			return nil, err
		}
		return nil, run(c, arg1, arg2)
	})
}

// Proc3 binds a function with three parameters and no result.
func Proc3[A, B, C any](f abi.Function, p1 Param[A], p2 Param[B], p3 Param[C], run func(Call, A, B, C) error) Entry {
	params := []abi.Param{abi.Param(p1), abi.Param(p2), abi.Param(p3)}
	return newEntry(f, params, func(c Call, scan func(...any) error) (any, error) {
		var arg1 A
		var arg2 B
		var arg3 C
		if err := scan(&arg1, &arg2, &arg3); err != nil {
			return nil, err
		}
		return nil, run(c, arg1, arg2, arg3)
	})
}

// Proc4 binds a function with four parameters and no result.
func Proc4[A, B, C, D any](
	f abi.Function, p1 Param[A], p2 Param[B], p3 Param[C], p4 Param[D], run func(Call, A, B, C, D) error,
) Entry {
	params := []abi.Param{abi.Param(p1), abi.Param(p2), abi.Param(p3), abi.Param(p4)}
	return newEntry(f, params, func(c Call, scan func(...any) error) (any, error) {
		var arg1 A
		var arg2 B
		var arg3 C
		var arg4 D
		if err := scan(&arg1, &arg2, &arg3, &arg4); err != nil {
			return nil, err
		}
		return nil, run(c, arg1, arg2, arg3, arg4)
	})
}
