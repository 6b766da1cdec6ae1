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

// PREFER leaves the call to a function on AVX-512, if the processor has that.
#define PREFER(function) \
	CMPB ·useAVX512(SB), $0; \
	JEQ  2(PC); \
	JMP  function(SB)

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
	PREFER(·plainPrefixAVX512)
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
	PREFER(·escapeASCIIAVX512)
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

#define ESCAPE_KEY ESCAPE(keyblock, keytail, keyfound, keysingle, keyescape, keycopy, keydone)
#define ESCAPE_VALUE ESCAPE(block, tail, found, single, escape, copy, done)

// func escapeFields(dst []byte, fields []Field) (written, whole, read int)
TEXT ·escapeFields(SB), NOSPLIT, $0-72
	PREFER(·escapeFieldsAVX512)
	CONSTANTS
#include "json_fields_amd64.h"

// func unescapeASCII(dst []byte, s string) (written, read int)
// SI and CX are as in plainPrefix, and DI is the next byte of dst.
TEXT ·unescapeASCII(SB), NOSPLIT, $0-56
	PREFER(·unescapeASCIIAVX512)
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
