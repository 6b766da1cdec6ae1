package regex

type opcode uint8

// Unless it says otherwise, an instruction that succeeds continues with the one after it.
const (
	opMatch      opcode = iota
	opByte              // the byte x
	opText              // text
	opASCII             // one member of an ASCII-only class
	opClass             // one member of class
	opSpan              // x to y members of class, as many as there are, never giving any back
	opGreedy            // the same, giving back to places where table says the rest can start
	opLazy              // the same, as few as will do
	opSplit             // go to x, and on failure to y; table says which of them can start here
	opSwitch            // go to targets[table[next byte]], or fail if that entry is 0
	opJump              // go to x
	opSet               // register x = position; for registers that need no restoring
	opStore             // register x = position, restored by backtracking
	opOpen              // start the group whose registers are x and x+1, restored by backtracking
	opCopy              // register x = register y, restored by backtracking
	opAssert            // the assertion x
	opPeek              // the next character is (x=1) or is not (x=0) in class
	opPeekBehind        // the same for the previous character
	opMark              // registers x and x+1 = stack height and position; y is the end of a look-around
	opCut               // drop the choices made since mark x
	opRewind            // the same, and go back to the mark's position
	opRefute            // the same, and fail
	opBack              // move x characters back
	opProgress          // leave the loop for y unless this turn moved on from register x; see afterEmptyTurn
	opCluster           // one grapheme cluster
	opBackref           // the text of the last group of targets that fits; x=1 ignores case
	opIf                // go to y unless a group of targets is set
	opCall              // run the subroutine at x
	opReturn            // leave the subroutine
	opAbsent            // registers x and x+1 = position and the furthest possible end
	opAbsentHit         // the excluded pattern ends here: lower the furthest end, and fail
	opAbsentNext        // look again from the next character at y, or take what is allowed
	opGuard             // fail if guards[x] proves that the code after it cannot match here

	// Faster forms of the above, which only the inner loop sees.
	formSetByte    // opSet, then opByte
	formSetByteSet // the same, then opSet of register y
	formASCIIByte  // opASCII, then opByte
	formASCIIPair  // opASCII, then that of other
	formShortText  // opText that is not worth a call
	formWordEdge   // opAssert for \b
	formLazyScan   // opLazy of any text, up to a stop byte
	formOptional   // opSpan or opGreedy of at most one character
	formASCIISpan  // endless opSpan of an ASCII-only class
)

// The bits of an opSplit's table.
const (
	firstViable  = 1
	secondViable = 2
)

// byteTable is indexed by the next byte or endOfText.
type byteTable [endOfText + 1]uint8

type inst struct {
	op   opcode
	form opcode // op, or a faster form of it
	byte byte   // the operand of an opByte that form takes in
	// stop is an ASCII byte to search for, or noStop. For opSpan and opGreedy it is the only
	// byte outside the class, and for opLazy the only one at which the rest can start.
	stop          uint8
	required      bool // for opProgress: the turn cannot be skipped, so the memo relies on it not failing
	watchesGroups bool // for opProgress: the loop captures, outside look-around
	x, y          int32
	// loop is the register of the innermost enclosing loop that can turn without consuming, or
	// 0. While it equals the position, what happens next depends on it, so nothing is memoised.
	loop    int32
	pc      int32
	next    *inst // where form continues
	other   *inst // the second branch of a split
	class   *class
	table   *byteTable
	text    string
	targets []int32
}

// Values of inst.stop.
const (
	noStop    = 0xFF
	neverStop = 0xFE // the class holds every character
)

// program is compiled code. Registers 2n and 2n+1 hold the bounds of group n; the rest are scratch.
type program struct {
	insts     []inst
	groups    int // including group 0
	registers int
	unset     []int32 // -1 for each register of a group
	stateful  bool
	hasCalls  bool
	start     startPlan
	guards    []*dfa
	onePass   *onePass // nil if the program cannot have one
}
