//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// The bit of scanSet.ends for each high half of a byte.
DATA rowBits<>+0(SB)/8, $0x8040201008040201
DATA rowBits<>+8(SB)/8, $0
GLOBL rowBits<>(SB), RODATA|NOPTR, $16

DATA lowHalf<>+0(SB)/1, $0x0f
GLOBL lowHalf<>(SB), RODATA|NOPTR, $1

// ENDS sets a bit of AX for each byte of Y0 that is outside the set in Y3 and R13.
#define ENDS \
	VPSRLW    $4, Y0, Y1 \
	VPAND     Y5, Y1, Y1 \
	VPSHUFB   Y0, Y3, Y2 \
	VPSHUFB   Y1, Y4, Y1 \
	VPAND     Y1, Y2, Y1 \
	VPCMPEQB  Y6, Y1, Y1 \
	VPMOVMSKB Y0, CX     \
	VPMOVMSKB Y1, AX     \
	ANDL      R13, CX    \
	NOTL      AX         \
	ORL       CX, AX

// SI, R8 and DI are the text, its length and the position. R9 is the chart, R10 its table and R11
// the slots. BX is the row, and R12 the one before it.
//
// func walkAVX2(c *chart, s string, pos int, row uint32, slots *slots) (endRow uint32, end int)
TEXT ·walkAVX2(SB), NOSPLIT, $0-64
	MOVQ c+0(FP), R9
	MOVQ s_base+8(FP), SI
	MOVQ s_len+16(FP), R8
	MOVQ pos+24(FP), DI
	MOVL row+32(FP), BX
	MOVQ slots+40(FP), R11
	MOVQ chart_table(R9), R10

	VBROADCASTI128 rowBits<>(SB), Y4
	VPBROADCASTB   lowHalf<>(SB), Y5
	VPXOR          Y6, Y6, Y6

	PCALIGN $64

step:
	CMPQ    DI, R8
	JAE     done
	MOVBLZX (SI)(DI*1), AX
	MOVBLZX chart_columns(R9)(AX*1), AX
	LEAQ    (R10)(AX*4), AX
	MOVL    BX, R12
	MOVL    (AX)(BX*4), BX // the only work that waits for the previous step
	MOVL    (R10)(BX*4), DX
	MOVBLZX DX, AX
	MOVL    DI, (R11)(AX*4)
	INCQ    DI
	CMPL    DX, AX
	JEQ     step

	MOVL    DX, AX
	SHRL    $const_kindShift, AX
	SHRL    $const_detailShift, DX
	IMULQ   $detail__size, DX
	ADDQ    chart_details(R9), DX
	CMPB    AX, $const_runState
	JEQ     run
	CMPB    AX, $const_literalState
	JEQ     literal
	CMPB    AX, $const_unknownState
	JNE     done
	MOVL    R12, BX
	DECQ    DI

done:
	VZEROUPPER
	MOVL BX, endRow+48(FP)
	MOVQ DI, end+56(FP)
	RET

run:
	VBROADCASTI128 (detail_stays+scanSet_ends)(DX), Y3
	MOVL           (detail_stays+scanSet_wideEnds)(DX), R13
	MOVQ           R8, R12
	SUBQ           $32, R12 // where the last whole block starts
	JLT            shortRun

block:
	CMPQ    DI, R12
	JGT     lastBlock
	VMOVDQU (SI)(DI*1), Y0
	ENDS
	JNZ     found
	ADDQ    $32, DI
	JMP     block

lastBlock:
	// It overlaps bytes that have been passed. One more bit stands for the end of the text.
	VMOVDQU (SI)(R12*1), Y0
	ENDS
	BTSQ    $32, AX
	MOVQ    DI, CX
	SUBQ    R12, CX
	SHRQ    CX, AX

found:
	TZCNTQ AX, AX
	ADDQ   AX, DI
	JMP    step

shortRun:
	CMPQ    DI, R8
	JAE     done
	MOVBLZX (SI)(DI*1), AX
	MOVL    AX, CX
	ANDL    $15, AX
	SHRL    $4, CX
	MOVL    R13, R12
	SHLL    $8, R12
	MOVBLZX (detail_stays+scanSet_ends)(DX)(AX*1), AX
	ORL     R12, AX
	BTL     CX, AX
	JCS     step
	INCQ    DI
	JMP     shortRun

literal:
	// The text has at least four bytes, so it is compared in fours, the last of which may overlap.
	MOVQ (detail_text+8)(DX), CX
	LEAQ (DI)(CX*1), R12
	CMPQ R12, R8
	JA   step
	MOVQ detail_text(DX), R13
	LEAQ (SI)(DI*1), R14

four:
	MOVL -4(R13)(CX*1), AX
	CMPL AX, -4(R14)(CX*1)
	JNE  step
	SUBQ $4, CX
	CMPQ CX, $4
	JGT  four
	MOVL (R13), AX
	CMPL AX, (R14)
	JNE  step
	MOVQ R12, DI
	MOVL detail_target(DX), BX
	JMP  step
