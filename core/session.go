package core

// Session is one conversation.
type Session struct{}
