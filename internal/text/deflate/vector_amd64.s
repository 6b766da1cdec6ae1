//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// HASH turns the word in CX into its hash.
#define HASH \
	IMULQ R12, CX; \
	SHRQ  $(64-const_hashBits), CX

// func searchVector(m *matcher, src []byte, limit int)
//
// SI is the text and AX the place in it, R11 where its unmatched bytes start, R8 the matcher, and DI
// the number of tokens.
TEXT ·searchVector(SB), NOSPLIT, $0-40
	MOVQ m+0(FP), R8
	MOVQ src_base+8(FP), SI
	MOVQ limit+32(FP), R9
	MOVQ matcher_at(R8), AX
	MOVQ matcher_unmatched(R8), R11
	MOVQ matcher_count(R8), DI
	MOVQ $const_hashFactor, R12

next:
	CMPQ AX, R9
	JGE  done
	CMPQ DI, $const_blockTokens
	JGE  done
	MOVQ (SI)(AX*1), DX
	MOVQ DX, CX
	HASH
	MOVWLZX matcher_seen(R8)(CX*2), BX
	MOVW    AX, matcher_seen(R8)(CX*2)
	NOTL    BX
	ADDL    AX, BX
	ANDL    $(const_maxDistance-1), BX // the distance, less 1
	LEAQ    -1(AX), R13
	SUBQ    BX, R13                    // the candidate's place
	CMPL    DX, (SI)(R13*1)
	JEQ     repeat

	MOVBLZX DL, DX
	MOVL    DX, matcher_tokens(R8)(DI*4)
	INCQ    DI
	INCQ    AX
	MOVQ    AX, CX
	SUBQ    R11, CX
	SHRQ    $const_patienceBits, CX
	JEQ     next
	MOVL    $const_maxSkip, DX
	CMPQ    CX, DX
	CMOVQHI DX, CX

skip:
	MOVBLZX (SI)(AX*1), DX
	MOVL    DX, matcher_tokens(R8)(DI*4)
	INCQ    DI
	INCQ    AX
	DECQ    CX
	JNE     skip
	JMP     next

repeat:
	// R10 becomes how far the repeat reaches back. A set bit in the lowest byte stops it at 7.
	XORL    R10, R10
	CMPQ    R13, $8
	JLT     forward
	MOVQ    -8(SI)(AX*1), CX
	XORQ    -8(SI)(R13*1), CX
	ORQ     $1, CX
	BSRQ    CX, R10
	XORL    $63, R10
	SHRL    $3, R10
	MOVQ    AX, CX
	SUBQ    R11, CX
	CMPQ    R10, CX
	CMOVQHI CX, R10

forward:
	// R11 moves to the end of the repeat, and R15 is the furthest that it may be.
	MOVQ AX, R11
	SUBQ R10, AX
	SUBQ R10, DI
	LEAQ const_maxLength(AX), R15

compare:
	VMOVDQU   (SI)(R11*1), Y0
	VMOVDQU   32(SI)(R11*1), Y1
	VPCMPEQB  (SI)(R13*1), Y0, Y0
	VPCMPEQB  32(SI)(R13*1), Y1, Y1
	VPMOVMSKB Y0, CX
	VPMOVMSKB Y1, DX
	SHLQ      $32, DX
	ORQ       DX, CX
	INCQ      CX
	JNE       differ
	ADDQ      $64, R11
	ADDQ      $64, R13
	CMPQ      R11, R15
	JLT       compare
	JMP       emit

differ:
	TZCNTQ CX, CX
	ADDQ   CX, R11

emit:
	CMPQ    R11, R15
	CMOVQGT R15, R11
	LEAQ    const_lengthBias(R11), R10
	SUBQ    AX, R10
	MOVQ    R11, AX

	// This is repeatToken.
	MOVL  BX, CX
	ORL   $2, CX
	BSRL  CX, CX
	DECL  CX
	SHRXL CX, BX, DX
	BZHIL CX, BX, BX
	LEAL  1(DX)(CX*2), DX
	SHLL  $const_distanceShift, DX
	SHLL  $const_extraShift, BX
	ORL   DX, R10
	ORL   BX, R10
	MOVL  R10, matcher_tokens(R8)(DI*4)
	INCQ  DI

	MOVQ -2(SI)(AX*1), CX
	HASH
	LEAQ -2(AX), DX
	MOVW DX, matcher_seen(R8)(CX*2)
	JMP  next

done:
	MOVQ AX, matcher_at(R8)
	MOVQ R11, matcher_unmatched(R8)
	MOVQ DI, matcher_count(R8)
	VZEROUPPER
	RET

// func putVector(w *bitWriter, tokens []token, b *blockCodes)
//
// DI is the end of the output, R11 the pending bits and R12 their count.
TEXT ·putVector(SB), NOSPLIT, $0-40
	MOVQ w+0(FP), R10
	MOVQ tokens_base+8(FP), SI
	MOVQ tokens_len+16(FP), R9
	LEAQ (SI)(R9*4), R9
	MOVQ b+32(FP), R8
	MOVQ bitWriter_out(R10), DI
	ADDQ (bitWriter_out+8)(R10), DI
	MOVQ bitWriter_pending(R10), R11
	MOVQ bitWriter_count(R10), R12
	JMP  more

put:
	MOVL    (SI), AX
	ADDQ    $4, SI
	MOVL    AX, BX
	ANDL    $((1<<const_distanceShift)-1), BX
	MOVL    blockCodes_first(R8)(BX*4), BX
	MOVL    AX, CX
	SHRL    $const_distanceShift, CX
	ANDL    $((1<<(const_extraShift-const_distanceShift))-1), CX
	SHRL    $const_extraShift, AX
	MOVL    blockCodes_second(R8)(CX*4), DX
	SHLXL   DX, AX, AX
	SHRL    $8, DX
	ORL     DX, AX                        // the distance
	SHLXQ   BX, AX, AX
	MOVBLZX BL, DX
	ADDB    blockCodes_secondBits(R8)(CX*1), DL
	SHRL    $8, BX
	ORQ     BX, AX                        // the whole token, of DX bits
	SHLXQ   R12, AX, AX
	ORQ     AX, R11
	ADDL    R12, DX
	MOVQ    R11, (DI)
	MOVL    DX, R12
	ANDL    $7, R12
	SUBL    R12, DX
	SHRXQ   DX, R11, R11
	SHRL    $3, DX
	ADDQ    DX, DI

more:
	CMPQ SI, R9
	JCS  put
	SUBQ bitWriter_out(R10), DI
	MOVQ DI, (bitWriter_out+8)(R10)
	MOVQ R11, bitWriter_pending(R10)
	MOVQ R12, bitWriter_count(R10)
	RET

// FIND puts in BX the entry that a table has for the bits in DX.
#define FIND(of) \
	MOVL DX, CX; \
	ANDL $((1<<const_tableBits)-1), CX; \
	MOVL (of+table_short)(R8)(CX*4), BX

// LITERAL takes the byte that BX stands for, or goes elsewhere if it stands for none.
#define LITERAL(elsewhere) \
	TESTL   $const_isLiteral, BX; \
	JEQ     elsewhere; \
	SHRXQ   BX, DX, DX; \
	MOVBLZX BL, CX; \
	ADDQ    CX, AX; \
	SHRL    $16, BX; \
	MOVB    BL, (R10)(DI*1); \
	INCQ    DI

// RANGE takes the length or distance that BX stands for, and adds its bits to R13.
#define RANGE(into) \
	TESTL   $const_isRange, BX; \
	JEQ     done; \
	SHRXQ   BX, DX, DX; \
	MOVBLZX BH, CX; \
	ANDL    $15, CX; \
	BZHIQ   CX, DX, into; \
	SHRXQ   CX, DX, DX; \
	ADDB    BL, CL; \
	ADDQ    CX, R13; \
	SHRL    $16, BX; \
	ADDQ    BX, into

// func decodeVector(f *inflater, src []byte, at uint64, end uint) (newAt uint64, newEnd uint)
//
// SI is the input and AX the bit in it, R10 the window and DI its end.
TEXT ·decodeVector(SB), NOSPLIT, $0-64
	MOVQ f+0(FP), R8
	LEAQ inflater_window(R8), R10
	MOVQ src_base+8(FP), SI
	MOVQ src_len+16(FP), R9
	SUBQ $8, R9
	MOVQ at+32(FP), AX
	MOVQ end+40(FP), DI

next:
	MOVQ  AX, CX
	SHRQ  $3, CX
	CMPQ  CX, R9
	JGT   done
	CMPQ  DI, $const_windowFull
	JCC   done
	MOVL  AX, DX
	ANDL  $7, DX
	SHRXQ DX, (SI)(CX*1), DX
	FIND(inflater_literals)
	LITERAL(repeat)
	FIND(inflater_literals)
	LITERAL(repeat)
	FIND(inflater_literals)
	LITERAL(next)
	FIND(inflater_literals)
	LITERAL(next)
	JMP   next

repeat:
	MOVQ AX, R13
	RANGE(R11)
	FIND(inflater_distances)
	RANGE(R12)
	CMPQ R12, DI
	JHI  done
	MOVQ R13, AX
	LEAQ (R10)(DI*1), BX // where to copy to
	MOVQ BX, CX
	SUBQ R12, CX         // and from
	ADDQ R11, DI
	CMPQ R12, $32
	JCS  near

far:
	VMOVDQU (CX), Y0
	VMOVDQU Y0, (BX)
	VMOVDQU 32(CX), Y0
	VMOVDQU Y0, 32(BX)
	ADDQ    $64, CX
	ADDQ    $64, BX
	SUBQ    $64, R11
	JGT     far
	JMP     next

near:
	MOVBLZX (CX), DX
	MOVB    DL, (BX)
	INCQ    CX
	INCQ    BX
	DECQ    R11
	JNE     near
	JMP     next

done:
	MOVQ AX, newAt+48(FP)
	MOVQ DI, newEnd+56(FP)
	VZEROUPPER
	RET

DATA countdown<>+0(SB)/8, $0x191a1b1c1d1e1f20
DATA countdown<>+8(SB)/8, $0x1112131415161718
DATA countdown<>+16(SB)/8, $0x090a0b0c0d0e0f10
DATA countdown<>+24(SB)/8, $0x0102030405060708
GLOBL countdown<>(SB), RODATA|NOPTR, $32

// FOLD adds the four words of y, whose low half is x, into a register.
#define FOLD(y, x, into) \
	VEXTRACTI128 $1, y, X6; \
	VPADDQ       X6, x, x; \
	VPSRLDQ      $8, x, X6; \
	VPADDQ       X6, x, x; \
	VMOVQ        x, into

// func sumVector(data []byte) (total, weighted uint64)
//
// Y1 is the total, Y2 counts each byte once for every later group, and Y3 weighs it within its own.
TEXT ·sumVector(SB), NOSPLIT, $0-40
	MOVQ     data_base+0(FP), SI
	MOVQ     data_len+8(FP), CX
	VPXOR    Y0, Y0, Y0
	VPXOR    Y1, Y1, Y1
	VPXOR    Y2, Y2, Y2
	VPXOR    Y3, Y3, Y3
	VMOVDQU  countdown<>(SB), Y4
	VPCMPEQW Y5, Y5, Y5
	VPSRLW   $15, Y5, Y5
	JMP      more

add:
	VMOVDQU    (SI), Y6
	ADDQ       $32, SI
	VPADDQ     Y1, Y2, Y2
	VPSADBW    Y0, Y6, Y7
	VPADDQ     Y7, Y1, Y1
	VPMADDUBSW Y4, Y6, Y6
	VPMADDWD   Y5, Y6, Y6
	VPADDD     Y6, Y3, Y3

more:
	SUBQ       $32, CX
	JGE        add
	VPSLLQ     $5, Y2, Y2
	VPUNPCKLDQ Y0, Y3, Y6
	VPADDQ     Y6, Y2, Y2
	VPUNPCKHDQ Y0, Y3, Y6
	VPADDQ     Y6, Y2, Y2
	FOLD(Y1, X1, AX)
	FOLD(Y2, X2, BX)
	MOVQ       AX, total+24(FP)
	MOVQ       BX, weighted+32(FP)
	VZEROUPPER
	RET
