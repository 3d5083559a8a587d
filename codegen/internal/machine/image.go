package machine

// WordBytes is the size of an argument or result that whole functions pass to each other.
const WordBytes = 8

// A Routine is a whole function that has been allocated. Its caller puts a word for each argument at the stack pointer,
// and leaves room after them for a word for each result. Narrower values take the low bytes.
type Routine struct {
	Code      *Func
	Arguments int
}

// An Image is machine code with its constants. It runs at any address that is aligned to a page.
type Image struct {
	Bytes []byte
	// Entries has the offset of each routine.
	Entries []int
	// Start and Resume are the offsets of the ways in from the host. The first runs [Context.Entry], and the second goes on
	// after a pause. Both return to the host at the next pause, or when the thread has ended.
	Start, Resume int
}

// A Context is what the host and the code of one thread share. The thread has a stack of its own.
type Context struct {
	// Stack is the thread's stack pointer while the host runs. For a start it is a multiple of [StackAlignment].
	Stack uintptr
	// HostStack is the host's while the thread runs.
	HostStack uintptr
	// Limit is the least address that a frame may have. [StackReserve] bytes below it can still be written.
	Limit uintptr
	// Entry is the address of the routine to start.
	Entry uintptr
	// Guard is the address of a word that is negative while the host wants the thread.
	Guard uintptr
	// Request says why the host has control: [Returned], an [Overflow], or else whatever the code left here.
	Request int64
	// Words is the address of the arguments and results of a request.
	Words uintptr
}

const (
	// StackAlignment is that of the stack pointer at each call.
	StackAlignment = 64
	// StackReserve is enough for a pause to save all registers.
	StackReserve = 4096
	// Returned is the request of a thread whose routine has returned.
	Returned = -1
)

// Overflow turns the number of a routine into the request of a thread that had no stack for it, and back.
func Overflow(n int64) int64 { return Returned - 1 - n }
