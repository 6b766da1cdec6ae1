//go:build !purego

#include "go_asm.h"
#include "textflag.h"

DATA spaces<>+0(SB)/8, $0x2020202020202020
DATA spaces<>+8(SB)/8, $0x2020202020202020
GLOBL spaces<>(SB), RODATA|NOPTR, $16
DATA quotes<>+0(SB)/8, $0x2222222222222222
DATA quotes<>+8(SB)/8, $0x2222222222222222
GLOBL quotes<>(SB), RODATA|NOPTR, $16
DATA backslashes<>+0(SB)/8, $0x5c5c5c5c5c5c5c5c
DATA backslashes<>+8(SB)/8, $0x5c5c5c5c5c5c5c5c
GLOBL backslashes<>(SB), RODATA|NOPTR, $16

#define CONSTANTS \
	MOVOU spaces<>(SB), X4; \
	MOVOU quotes<>(SB), X5; \
	MOVOU backslashes<>(SB), X6

// SPECIAL sets a bit of AX for each byte of X0 that is not plain, and overwrites X0. The signed
// comparison with a space finds control characters and non-ASCII bytes at once.
#define SPECIAL \
	MOVO     X4, X1; \
	PCMPGTB  X0, X1; \
	MOVO     X0, X2; \
	PCMPEQB  X5, X2; \
	PCMPEQB  X6, X0; \
	POR      X1, X0; \
	POR      X2, X0; \
	PMOVMSKB X0, AX

// NEARPAGEEND jumps if the 16 bytes at SI reach into another page.
#define NEARPAGEEND(label) \
	MOVL SI, AX; \
	ANDL $4095, AX; \
	CMPL AX, $4080; \
	JA   label

// func plainPrefix(s string) int
// SI is the next byte, and CX how many are left.
TEXT ·plainPrefix(SB), NOSPLIT, $0-24
	MOVQ s_base+0(FP), SI
	MOVQ s_len+8(FP), CX
	CONSTANTS

block:
	CMPQ  CX, $16
	JB    tail
	MOVOU (SI), X0
	SPECIAL
	TESTL AX, AX
	JNZ   found
	ADDQ  $16, SI
	SUBQ  $16, CX
	JMP   block

tail:
	TESTQ CX, CX
	JZ    done
	NEARPAGEEND(single)
	MOVOU (SI), X0
	SPECIAL
	BTSL  CX, AX // the end of s stops the scan too

found:
	BSFL AX, AX
	ADDQ AX, SI

done:
	SUBQ s_base+0(FP), SI
	MOVQ SI, ret+16(FP)
	RET

single:
	MOVB (SI), AX
	CMPB AX, $0x20
	JLT  done
	CMPB AX, $0x22
	JEQ  done
	CMPB AX, $0x5c
	JEQ  done
	INCQ SI
	DECQ CX
	JMP  tail

// ESCAPE copies the CX bytes at SI to DI as escapeASCII does, and advances all three. Each block is
// stored before it is looked at. The arguments are names for its labels.
#define ESCAPE(block, tail, found, single, escape, copy, done) \
block: \
	CMPQ    CX, $16; \
	JB      tail; \
	MOVOU   (SI), X0; \
	MOVOU   X0, (DI); \
	SPECIAL; \
	TESTL   AX, AX; \
	JNZ     found; \
	ADDQ    $16, SI; \
	ADDQ    $16, DI; \
	SUBQ    $16, CX; \
	JMP     block; \
single: \
	MOVBLZX (SI), AX; \
	CMPB    AX, $0x22; \
	JEQ     escape; \
	CMPB    AX, $0x20; \
	JLT     done; \
	CMPB    AX, $0x5c; \
	JNE     copy; \
escape: \
	MOVB    $0x5c, (DI); \
	INCQ    DI; \
copy: \
	MOVB    AX, (DI); \
	INCQ    SI; \
	INCQ    DI; \
	DECQ    CX; \
	JMP     block; \
tail: \
	TESTQ   CX, CX; \
	JZ      done; \
	NEARPAGEEND(single); \
	MOVOU   (SI), X0; \
	MOVOU   X0, (DI); \
	SPECIAL; \
	BTSL    CX, AX; \
found: \
	BSFL    AX, AX; \
	ADDQ    AX, SI; \
	ADDQ    AX, DI; \
	SUBQ    AX, CX; \
	JNZ     single; \
done:

// func escapeASCII(dst []byte, s string) (written, read int)
TEXT ·escapeASCII(SB), NOSPLIT, $0-56
	MOVQ dst_base+0(FP), DI
	MOVQ s_base+24(FP), SI
	MOVQ s_len+32(FP), CX
	CONSTANTS
	ESCAPE(block, tail, found, single, escape, copy, done)
	SUBQ dst_base+0(FP), DI
	SUBQ s_base+24(FP), SI
	MOVQ DI, written+40(FP)
	MOVQ SI, read+48(FP)
	RET

// func escapeFields(dst []byte, fields []Field) (written, whole, read int)
// R8 is the field, R9 how many are whole, R10 the end of dst, and R11 where the field starts in it.
// BX is the length of the value, or wroteKey if it is no string.
TEXT ·escapeFields(SB), NOSPLIT, $0-72
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), R10
	ADDQ DI, R10
	MOVQ fields_base+24(FP), R8
	XORL R9, R9
	LEAQ ·scalarTags(SB), R12
	MOVQ $(const_KindString<<const_kindShift), R13
	CONSTANTS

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
	ESCAPE(keyblock, keytail, keyfound, keysingle, keyescape, keycopy, keydone)
	TESTQ CX, CX
	JNZ   nothing
	MOVL  $0x223a22, (DI) // ":"
	ADDQ  $2, DI
	TESTQ BX, BX
	JS    stop
	INCQ  DI
	MOVQ  (Field_Value+Value_p)(R8), SI
	MOVQ  BX, CX
	ESCAPE(block, tail, found, single, escape, copy, done)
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

// func unescapeASCII(dst []byte, s string) (written, read int)
// SI and CX are as in plainPrefix, and DI is the next byte of dst.
TEXT ·unescapeASCII(SB), NOSPLIT, $0-56
	MOVQ dst_base+0(FP), DI
	MOVQ s_base+24(FP), SI
	MOVQ s_len+32(FP), CX
	CONSTANTS

block:
	CMPQ  CX, $16
	JB    tail
	MOVOU (SI), X0
	MOVOU X0, (DI)
	SPECIAL
	TESTL AX, AX
	JNZ   found
	ADDQ  $16, SI
	ADDQ  $16, DI
	SUBQ  $16, CX
	JMP   block

tail:
	TESTQ CX, CX
	JZ    done
	NEARPAGEEND(single)
	MOVOU (SI), X0
	MOVOU X0, (DI)
	SPECIAL
	BTSL  CX, AX

found:
	BSFL AX, AX
	ADDQ AX, SI
	ADDQ AX, DI
	SUBQ AX, CX
	JNZ  single

done:
	SUBQ dst_base+0(FP), DI
	SUBQ s_base+24(FP), SI
	MOVQ DI, written+40(FP)
	MOVQ SI, read+48(FP)
	RET

single:
	MOVBLZX (SI), AX
	CMPB    AX, $0x5c
	JEQ     backslash
	CMPB    AX, $0x22
	JEQ     done
	CMPB    AX, $0x20
	JLT     done
	JMP     copy

backslash:
	CMPQ    CX, $2
	JB      done
	MOVBLZX 1(SI), AX
	CMPB    AX, $0x22
	JEQ     escaped
	CMPB    AX, $0x5c
	JNE     done

escaped:
	INCQ SI
	DECQ CX

copy:
	MOVB AX, (DI)
	INCQ SI
	INCQ DI
	DECQ CX
	JMP  block
