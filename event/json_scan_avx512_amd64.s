//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// The functions of json_scan.go on AVX-512. A masked load reads nothing past the end of the text,
// and the instruction that compresses bytes adds or removes the backslashes of a whole block, so the
// only branches are on length. Only the registers from 16 up are used, which leave no state to clear.

// CONSTANTS fills Z20, Z21 and Z22 with spaces, quotes and backslashes, and R15 with ones.
#define CONSTANTS \
	MOVL         $0x20, AX; \
	VPBROADCASTB AX, Z20; \
	MOVL         $0x22, AX; \
	VPBROADCASTB AX, Z21; \
	MOVL         $0x5c, AX; \
	VPBROADCASTB AX, Z22; \
	MOVQ         $-1, R15

// LIMIT sets DX to the lesser of CX and most.
#define LIMIT(most) \
	MOVL    most, DX; \
	CMPQ    CX, DX; \
	CMOVQLT CX, DX

// LOAD reads the DX bytes at SI into the register, and zeroes the rest of it. K1 marks those read.
#define LOAD(register) \
	BZHIQ      DX, R15, AX; \
	KMOVQ      AX, K1; \
	VMOVDQU8.Z (SI), K1, register

// func plainPrefixAVX512(s string) int
// SI is the next byte, and CX how many are left. The zeroes past the end stop the scan too.
TEXT ·plainPrefixAVX512(SB), NOSPLIT, $0-24
	MOVQ s_base+0(FP), SI
	MOVQ s_len+8(FP), CX
	CONSTANTS

block:
	LIMIT($64)
	LOAD(Z16)
	VPCMPGTB Z16, Z20, K2
	VPCMPEQB Z16, Z21, K3
	VPCMPEQB Z16, Z22, K4
	KORQ     K2, K3, K2
	KORQ     K2, K4, K2
	KMOVQ    K2, AX
	TZCNTQ   AX, AX
	JCC      found
	ADDQ     $64, SI
	SUBQ     $64, CX
	JMP      block

found:
	SUBQ s_base+0(FP), SI
	ADDQ AX, SI
	MOVQ SI, ret+16(FP)
	RET

// ESCAPING is CONSTANTS, and the mask of the odd bytes in K7.
#define ESCAPING \
	CONSTANTS; \
	MOVQ  $0xAAAAAAAAAAAAAAAA, AX; \
	KMOVQ AX, K7

// ESCAPE copies the CX bytes at SI to DI as escapeASCII does, and advances all three. From the first
// block that needs an escape on, it widens each
// of 32 bytes to a pair, turns that into a backslash and the byte, and keeps only the backslashes
// that are needed. The arguments are names for its labels.
#define ESCAPE(plain, block, load, stop, done) \
plain: \
	LIMIT($64); \
	LOAD(Z16); \
	VPCMPGTB      Z16, Z20, K1, K2; \
	VPCMPEQB      Z16, Z21, K3; \
	VPCMPEQB      Z16, Z22, K4; \
	KORQ          K3, K4, K3; \
	KORTESTQ      K2, K3; \
	JNZ           block; \
	VMOVDQU64     Z16, (DI); \
	ADDQ          DX, SI; \
	ADDQ          DX, DI; \
	SUBQ          DX, CX; \
	JNZ           plain; \
	JMP           done; \
block: \
	LIMIT($32); \
load: \
	LOAD(Y16); \
	VPCMPGTB      Y16, Y20, K1, K2; \
	KORTESTD      K2, K2; \
	JNZ           stop; \
	VPMOVZXBW     Y16, Z16; \
	VPCMPEQB      Z16, Z21, K3; \
	VPCMPEQB      Z16, Z22, K4; \
	KORQ          K3, K4, K3; \
	KMOVQ         K3, AX; \
	KORQ          K3, K7, K3; \
	VPSLLW        $8, Z16, Z16; \
	VPBLENDMB     Z16, Z22, K7, Z16; \
	VPCOMPRESSB.Z Z16, K3, Z17; \
	VMOVDQU64     Z17, (DI); \
	POPCNTQ       AX, AX; \
	ADDQ          DX, SI; \
	ADDQ          DX, AX; \
	ADDQ          AX, DI; \
	SUBQ          DX, CX; \
	JNZ           block; \
	JMP           done; \
stop: \
	KMOVD         K2, DX; \
	TZCNTL        DX, DX; \
	JNZ           load; \
done:

// func escapeASCIIAVX512(dst []byte, s string) (written, read int)
TEXT ·escapeASCIIAVX512(SB), NOSPLIT, $0-56
	MOVQ dst_base+0(FP), DI
	MOVQ s_base+24(FP), SI
	MOVQ s_len+32(FP), CX
	ESCAPING
	ESCAPE(plain, block, load, stop, done)
	SUBQ dst_base+0(FP), DI
	SUBQ s_base+24(FP), SI
	MOVQ DI, written+40(FP)
	MOVQ SI, read+48(FP)
	RET

#define ESCAPE_KEY ESCAPE(keyplain, keyblock, keyload, keystop, keydone)
#define ESCAPE_VALUE ESCAPE(plain, block, load, valuestop, done)

// func escapeFieldsAVX512(dst []byte, fields []Field) (written, whole, read int)
TEXT ·escapeFieldsAVX512(SB), NOSPLIT, $0-72
	ESCAPING
#include "json_fields_amd64.h"

// func unescapeASCIIAVX512(dst []byte, s string) (written, read int)
// A block ends at a backslash that no quote follows within it, which is then looked at alone.
TEXT ·unescapeASCIIAVX512(SB), NOSPLIT, $0-56
	MOVQ dst_base+0(FP), DI
	MOVQ s_base+24(FP), SI
	MOVQ s_len+32(FP), CX
	CONSTANTS

block:
	LIMIT($64)
	LOAD(Z16)
	VPCMPGTB      Z16, Z20, K2
	VPCMPEQB      Z16, Z21, K3
	VPCMPEQB      Z16, Z22, K4
	KMOVQ         K2, AX
	KMOVQ         K3, R8         // the quotes
	KMOVQ         K4, R9         // the backslashes
	KNOTQ         K4, K4
	VPCOMPRESSB.Z Z16, K4, Z17
	VMOVDQU64     Z17, (DI)
	LEAQ          (R9)(R9*1), DX
	ANDNQ         R8, DX, DX     // the quotes after no backslash
	SHRQ          $1, R8
	ANDNQ         R9, R8, R8     // the backslashes before no quote
	ORQ           DX, AX
	ORQ           R8, AX
	JNZ           stop
	POPCNTQ       R9, R9
	ADDQ          $64, SI
	SUBQ          $64, CX
	ADDQ          $64, DI
	SUBQ          R9, DI
	JMP           block

stop:
	TZCNTQ  AX, AX
	BZHIQ   AX, R9, R9
	POPCNTQ R9, R9
	ADDQ    AX, SI
	SUBQ    AX, CX
	ADDQ    AX, DI
	SUBQ    R9, DI
	CMPQ    CX, $2
	JB      done
	CMPB    (SI), $0x5c
	JNE     done
	MOVBLZX 1(SI), AX
	CMPB    AX, $0x22
	JEQ     escaped
	CMPB    AX, $0x5c
	JNE     done

escaped:
	MOVB AX, (DI)
	INCQ DI
	ADDQ $2, SI
	SUBQ $2, CX
	JMP  block

done:
	SUBQ dst_base+0(FP), DI
	SUBQ s_base+24(FP), SI
	MOVQ DI, written+40(FP)
	MOVQ SI, read+48(FP)
	RET
