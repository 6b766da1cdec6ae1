// The body of escapeFields, for each instruction set that defines ESCAPE_KEY and ESCAPE_VALUE.
// R8 is the field, R9 how many are whole, R10 the end of dst, and R11 where the field starts in it.
// BX is the length of the value, or wroteKey if it is no string.
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), R10
	ADDQ DI, R10
	MOVQ fields_base+24(FP), R8
	XORL R9, R9
	LEAQ ·scalarTags(SB), R12
	MOVQ $(const_KindString<<const_kindShift), R13

field:
	MOVQ DI, R11
	CMPQ R9, fields_len+32(FP)
	JAE  nothing
	MOVQ (Field_Value+Value_n)(R8), BX
	XORQ R13, BX
	MOVQ BX, AX
	SHRQ $const_kindShift, AX
	JNZ  other
	MOVQ (Field_Value+Value_p)(R8), AX
	SUBQ R12, AX
	CMPQ AX, $const_KindTime
	JA   key

other:
	MOVQ $const_wroteKey, BX

key:
	MOVQ  Field_Key(R8), SI
	MOVQ  (Field_Key+8)(R8), CX
	LEAQ  (CX)(BX*1), AX
	LEAQ  const_fieldSlack(DI)(AX*2), AX
	CMPQ  AX, R10
	JA    nothing
	MOVW  $0x222c, (DI) // ,"
	ADDQ  $2, DI
	ESCAPE_KEY
	TESTQ CX, CX
	JNZ   nothing
	MOVL  $0x223a22, (DI) // ":"
	ADDQ  $2, DI
	TESTQ BX, BX
	JS    stop
	INCQ  DI
	MOVQ  (Field_Value+Value_p)(R8), SI
	MOVQ  BX, CX
	ESCAPE_VALUE
	SUBQ  CX, BX
	TESTQ CX, CX
	JNZ   stop
	MOVB  $0x22, (DI)
	INCQ  DI
	INCQ  R9
	ADDQ  $Field__size, R8
	JMP   field

nothing:
	MOVQ R11, DI
	MOVQ $const_wroteNothing, BX

stop:
	SUBQ dst_base+0(FP), DI
	MOVQ DI, written+48(FP)
	MOVQ R9, whole+56(FP)
	MOVQ BX, read+64(FP)
	RET
