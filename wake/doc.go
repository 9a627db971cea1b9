// Package wake holds the types that a program shares with rouse, and the two
// interfaces that it implements.
//
// A [Schedule] posts a [Message] to the inbox of an [Agent]. The agent's
// [Runner] takes a [Turn] on it, and the answer goes out through a [Channel].
//
// The operator is whoever may instruct an agent, and a guest is anyone else.
// A context is what an agent remembers of one conversation. A job is a
// schedule, and a run is one firing of it, with the turns that this books.
//
// The package imports only the standard library, so a runner or a channel
// depends on nothing else in rouse.
package wake
