//go:build !amd64 || purego

package event

func onEachInstructionSet(test func()) { test() }
