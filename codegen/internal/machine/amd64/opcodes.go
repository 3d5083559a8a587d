package amd64

import (
	"math/bits"
	"strings"

	"github.com/facet/facet/codegen/internal/machine"
)

// The roles of operands. These are in the order of Go's assembler, in which the destination is last.
const (
	read    = machine.Read
	readMem = machine.Read | machine.Memory
	mem     = machine.Memory
	write   = machine.Write
	update  = machine.Read | machine.Write
)

// Truncates is the trait of the opcodes that turn floats into integers. Out of range, they give the least integer.
const Truncates = machine.OwnTrait

const needsAVX512 = Truncates << 1

// A form is an opcode without its name.
type form struct {
	machine.Opcode
	layout string // of the encodings that give none
}

func takes(roles ...machine.Role) form { return form{Opcode: machine.Opcode{Roles: roles}} }

func (f form) as(layout string) form {
	f.layout = layout
	return f
}

func (f form) with(traits machine.Trait) form {
	f.Traits |= traits
	return f
}

var (
	unary      = takes(readMem, write).as("mr")
	unaryReg   = takes(read, write).as("mr")
	ternary    = takes(readMem, read, write).as("mvr") // the second operand, combined with the first
	commuting  = ternary.with(machine.Commutes)
	inPlace    = takes(readMem, update).as("mr")
	controlled = takes(read, readMem, write).as("imr") // by a constant or a count, which comes first
	immReg     = takes(read, read, write).as("irm")
	shifting   = immReg.as("imv")
	blending   = takes(read, readMem, read, write).as("imvr") // by a constant or a mask, which comes first
	narrowing  = unaryReg.as("rm")
	maskLogic  = takes(read, read, write).as("mvr")
	truncating = unary.with(Truncates)
	loading    = takes(mem, write).as("mr")
	storing    = takes(read, mem).as("rm").with(machine.HasEffect)
	wide       = form{machine.Opcode{Roles: []machine.Role{readMem}, Implicit: []machine.Reg{ax, dx}}, "m"}
)

// The table. Each entry is a name, which is that of Go's assembler, and then its encodings. See [encoding].
var (
	// Integers in general registers.

	movq     = unary.named("MOVQ 8B W, dm C7 /0 W, qo B8 W")
	movzx    = unary.bySize("MOVBQZX 0F B6 W", "MOVWQZX 0F B7 W", "MOVLQZX 8B", "MOVQ 8B W")
	movsx    = unary.bySize("MOVBQSX 0F BE W", "MOVWQSX 0F BF W", "MOVLQSX 63 W", "MOVQ 8B W")
	movStore = storing.bySize("MOVB 88", "MOVW 66 89", "MOVL 89", "MOVQ 89 W")
	leaq     = loading.named("LEAQ 8D W")
	addq     = inPlace.named("ADDQ 03 W, bm 83 /0 W, dm 81 /0 W")
	subq     = inPlace.named("SUBQ 2B W, bm 83 /5 W, dm 81 /5 W")
	andq     = inPlace.named("ANDQ 23 W, bm 83 /4 W, dm 81 /4 W")
	orq      = inPlace.named("ORQ 0B W, bm 83 /1 W, dm 81 /1 W")
	xorq     = inPlace.named("XORQ 33 W, bm 83 /6 W, dm 81 /6 W")
	imulq    = inPlace.named("IMULQ 0F AF W")
	imul3q   = immReg.named("IMUL3Q dmr 69 W") // never from memory: go vet reads the name as IMUL, of 32 bits
	mulWide  = wide.named("MULQ F7 /4 W")
	imulWide = wide.named("IMULQ F7 /5 W")
	divq     = wide.named("DIVQ F7 /6 W")
	idivq    = wide.named("IDIVQ F7 /7 W")
	negq     = takes(update).named("NEGQ m F7 /3 W")
	bswapq   = takes(update).named("BSWAPQ o 0F C8 W")
	shlq     = takes(read, update).named("SHLQ bm C1 /4 W")
	shrq     = takes(read, update).named("SHRQ bm C1 /5 W")
	sarq     = takes(read, update).named("SARQ bm C1 /7 W")
	shlxq    = controlled.named("SHLXQ vmr 66 0F38 F7 W V")
	shrxq    = controlled.named("SHRXQ vmr F2 0F38 F7 W V")
	sarxq    = controlled.named("SARXQ vmr F3 0F38 F7 W V")
	popcntq  = unary.named("POPCNTQ F3 0F B8 W")
	lzcntq   = unary.named("LZCNTQ F3 0F BD W")
	tzcntq   = unary.named("TZCNTQ F3 0F BC W")

	// Pauses. Each way out of machine code spells these in its own way.

	// Thread gives an address by which MustPause knows the running thread.
	Thread = takes(write).named("THREAD")
	// MustPause compares so that "not above" means that the host wants the thread.
	MustPause = takes(read).with(machine.Compares).named("MUSTPAUSE")
	// Pause lets the host have it, and keeps all registers but the flags.
	Pause = takes().with(machine.HasEffect).named("PAUSE")

	// Whole functions, which only code in memory has. See [Assemble].

	// context gives the address of the thread's [machine.Context].
	context = takes(write).named("CONTEXT")
	// outgoing gives the address of the words that a callee takes and gives.
	outgoing = takes(write).named("OUTGOING")
	// call runs the function with some number, which has so many words. It keeps all registers but the flags.
	call = takes(read, read).with(machine.HasEffect).named("CALL")

	// Flags.

	icmp = takes(readMem, readMem).as("mr").with(machine.Compares).bySize(
		"CMPB 38, rm 3A, mb 80 /7",
		"CMPW 66 39, rm 66 3B, mb 66 83 /7, mw 66 81 /7",
		"CMPL 39, rm 3B, mb 83 /7, md 81 /7",
		"CMPQ 39 W, rm 3B W, mb 83 /7 W, md 81 /7 W")
	vucomi = takes(readMem, read).as("mr").with(machine.Compares).bySize("", "", "VUCOMISS 0F 2E =4", "VUCOMISD 66 0F 2E Q =8")
	testl  = takes(read, readMem).with(machine.Compares).named("TESTL dm F7 /0")
	setcc  = takes(write).with(machine.ReadsFlags).named("SET m 0F 90 /0")
	cmovq  = inPlace.with(machine.ReadsFlags).named("CMOVQ 0F 40 W")

	// Moves of vector registers.

	vmovups        = unary.named("VMOVUPS 0F 10")
	vmovupsStore   = storing.named("VMOVUPS 0F 11")
	vmovLow        = loading.bySize("", "VPBROADCASTW 66 0F38 79 =2", "VMOVSS F3 0F 10 =4", "VMOVSD F2 0F 10 Q =8")
	vmovLowStore   = storing.bySize("", "", "VMOVSS F3 0F 11 =4", "VMOVSD F2 0F 11 Q =8")
	vpextrwStore   = takes(read, read, mem).as("irm").with(machine.HasEffect).named("VPEXTRW 66 0F3A 15 =2")
	vpmaskmov      = takes(mem, read, write).as("mvr").bySize("", "", "VPMASKMOVD 66 0F38 8C X", "VPMASKMOVQ 66 0F38 8C W X")
	vpmaskmovStore = takes(read, read, mem).as("rvm").with(machine.HasEffect).bySize(
		"", "", "VPMASKMOVD 66 0F38 8E X", "VPMASKMOVQ 66 0F38 8E W X")
	vmovq   = unaryReg.named("VMOVQ gr 66 0F 6E W, rg 66 0F 7E W")
	vmovmsk = unaryReg.bySize("VPMOVMSKB 66 0F D7 X", "", "VMOVMSKPS 0F 50 X", "VMOVMSKPD 66 0F 50 X")

	// Lanes.

	vpbroadcast = unary.bySize(
		"VPBROADCASTB 66 0F38 78 =1", "VPBROADCASTW 66 0F38 79 =2", "VPBROADCASTD 66 0F38 58 =4", "VPBROADCASTQ 66 0F38 59 Q =8")
	vbroadcast   = unary.bySize("", "", "VBROADCASTSS 66 0F38 18 =4", "VBROADCASTSD 66 0F38 19 Q =8")
	vmovddup     = unary.named("VMOVDDUP F2 0F 12 X")
	vpextr       = immReg.bySize("VPEXTRB 66 0F3A 14", "VPEXTRW 66 0F3A 15 =2", "VPEXTRD 66 0F3A 16", "VPEXTRQ 66 0F3A 16 W")
	vpinsr       = blending.bySize("VPINSRB 66 0F3A 20 =1", "VPINSRW 66 0F C4 =2", "VPINSRD 66 0F3A 22 =4", "VPINSRQ 66 0F3A 22 W =8")
	vinsertps    = blending.named("VINSERTPS 66 0F3A 21 =4")
	vmovlpd      = takes(mem, read, write).as("mvr").named("VMOVLPD 66 0F 12 Q =8")
	vmovhpd      = takes(mem, read, write).as("mvr").named("VMOVHPD 66 0F 16 Q =8")
	vextracti128 = immReg.named("VEXTRACTI128 66 0F3A 39")
	vinserti128  = blending.named("VINSERTI128 66 0F3A 38 =16")
	vpermil      = controlled.bySize("", "", "VPERMILPS 66 0F3A 04", "VPERMILPD 66 0F3A 05 Q")
	vpermq       = controlled.named("VPERMQ 66 0F3A 00 W")
	vpermd       = ternary.named("VPERMD 66 0F38 36")
	vpshufb      = ternary.named("VPSHUFB 66 0F38 00")
	vpunpckl     = ternary.bySize("", "VPUNPCKLWD 66 0F 61", "VPUNPCKLDQ 66 0F 62", "")
	vunpcklps    = ternary.named("VUNPCKLPS 0F 14")
	vunpckhps    = ternary.named("VUNPCKHPS 0F 15")
	vunpckhpd    = ternary.named("VUNPCKHPD 66 0F 15 Q")
	vunpcklpd    = ternary.named("VUNPCKLPD 66 0F 14 Q")
	vpblendd     = blending.named("VPBLENDD 66 0F3A 02 X")
	vblendpd     = blending.named("VBLENDPD 66 0F3A 0D X")
	vblendv      = blending.as("smvr").bySize(
		"VPBLENDVB 66 0F3A 4C X", "VPBLENDVB 66 0F3A 4C X", "VBLENDVPS 66 0F3A 4A X", "VBLENDVPD 66 0F3A 4B X")

	// Integers in vectors.

	vpadd    = commuting.bySize("VPADDB 66 0F FC", "VPADDW 66 0F FD", "VPADDD 66 0F FE", "VPADDQ 66 0F D4 Q")
	vpsub    = ternary.bySize("VPSUBB 66 0F F8", "VPSUBW 66 0F F9", "VPSUBD 66 0F FA", "VPSUBQ 66 0F FB Q")
	vpmull   = commuting.bySize("", "VPMULLW 66 0F D5", "VPMULLD 66 0F38 40", "VPMULLQ 66 0F38 40 W Z")
	vpmulhw  = commuting.named("VPMULHW 66 0F E5")
	vpmulhuw = commuting.named("VPMULHUW 66 0F E4")
	vpmuldq  = commuting.named("VPMULDQ 66 0F38 28 Q")
	vpmuludq = commuting.named("VPMULUDQ 66 0F F4 Q")
	vpand    = commuting.named("VPAND 66 0F DB")
	vpandn   = ternary.named("VPANDN 66 0F DF")
	vpor     = commuting.named("VPOR 66 0F EB")
	vpxor    = commuting.named("VPXOR 66 0F EF")
	vpsll    = shifting.bySize("", "VPSLLW 66 0F 71 /6", "VPSLLD 66 0F 72 /6", "VPSLLQ 66 0F 73 /6 Q")
	vpsrl    = shifting.bySize("", "VPSRLW 66 0F 71 /2", "VPSRLD 66 0F 72 /2", "VPSRLQ 66 0F 73 /2 Q")
	vpsra    = shifting.bySize("", "VPSRAW 66 0F 71 /4", "VPSRAD 66 0F 72 /4", "VPSRAQ 66 0F 72 /4 W Z")
	vpsllv   = ternary.bySize("", "VPSLLVW 66 0F38 12 W Z", "VPSLLVD 66 0F38 47", "VPSLLVQ 66 0F38 47 W")
	vpsrlv   = ternary.bySize("", "VPSRLVW 66 0F38 10 W Z", "VPSRLVD 66 0F38 45", "VPSRLVQ 66 0F38 45 W")
	vpsrav   = ternary.bySize("", "VPSRAVW 66 0F38 11 W Z", "VPSRAVD 66 0F38 46", "VPSRAVQ 66 0F38 46 W Z")
	vpcmpeq  = commuting.bySize("VPCMPEQB 66 0F 74 X", "VPCMPEQW 66 0F 75 X", "VPCMPEQD 66 0F 76 X", "VPCMPEQQ 66 0F38 29 X")
	vpcmpgt  = ternary.bySize("VPCMPGTB 66 0F 64 X", "VPCMPGTW 66 0F 65 X", "VPCMPGTD 66 0F 66 X", "VPCMPGTQ 66 0F38 37 X")
	vpmins   = commuting.bySize("VPMINSB 66 0F38 38", "VPMINSW 66 0F EA", "VPMINSD 66 0F38 39", "VPMINSQ 66 0F38 39 W Z")
	vpmaxs   = commuting.bySize("VPMAXSB 66 0F38 3C", "VPMAXSW 66 0F EE", "VPMAXSD 66 0F38 3D", "VPMAXSQ 66 0F38 3D W Z")
	vpminu   = commuting.bySize("VPMINUB 66 0F DA", "VPMINUW 66 0F38 3A", "VPMINUD 66 0F38 3B", "VPMINUQ 66 0F38 3B W Z")
	vpmaxu   = commuting.bySize("VPMAXUB 66 0F DE", "VPMAXUW 66 0F38 3E", "VPMAXUD 66 0F38 3F", "VPMAXUQ 66 0F38 3F W Z")
	vpabs    = unary.bySize("VPABSB 66 0F38 1C", "VPABSW 66 0F38 1D", "VPABSD 66 0F38 1E", "VPABSQ 66 0F38 1F W Z")

	// Extensions of lanes, by the size of the source and then by that of the result.

	vpmovzx = [...]bySize{
		unary.bySize("", "VPMOVZXBW 66 0F38 30 :2", "VPMOVZXBD 66 0F38 31 :4", "VPMOVZXBQ 66 0F38 32 :8"),
		unary.bySize("", "", "VPMOVZXWD 66 0F38 33 :2", "VPMOVZXWQ 66 0F38 34 :4"),
		unary.bySize("", "", "", "VPMOVZXDQ 66 0F38 35 :2"),
	}
	vpmovsx = [...]bySize{
		unary.bySize("", "VPMOVSXBW 66 0F38 20 :2", "VPMOVSXBD 66 0F38 21 :4", "VPMOVSXBQ 66 0F38 22 :8"),
		unary.bySize("", "", "VPMOVSXWD 66 0F38 23 :2", "VPMOVSXWQ 66 0F38 24 :4"),
		unary.bySize("", "", "", "VPMOVSXDQ 66 0F38 25 :2"),
	}

	// Floats. The scalar forms of those with one source take it twice.

	vadd      = commuting.byFloat("VADDSS F3 0F 58 =4", "VADDSD F2 0F 58 Q =8", "VADDPS 0F 58", "VADDPD 66 0F 58 Q")
	vsub      = ternary.byFloat("VSUBSS F3 0F 5C =4", "VSUBSD F2 0F 5C Q =8", "VSUBPS 0F 5C", "VSUBPD 66 0F 5C Q")
	vmul      = commuting.byFloat("VMULSS F3 0F 59 =4", "VMULSD F2 0F 59 Q =8", "VMULPS 0F 59", "VMULPD 66 0F 59 Q")
	vdiv      = ternary.byFloat("VDIVSS F3 0F 5E =4", "VDIVSD F2 0F 5E Q =8", "VDIVPS 0F 5E", "VDIVPD 66 0F 5E Q")
	vmin      = ternary.byFloat("VMINSS F3 0F 5D =4", "VMINSD F2 0F 5D Q =8", "VMINPS 0F 5D", "VMINPD 66 0F 5D Q")
	vmax      = ternary.byFloat("VMAXSS F3 0F 5F =4", "VMAXSD F2 0F 5F Q =8", "VMAXPS 0F 5F", "VMAXPD 66 0F 5F Q")
	vcmp      = blending.byFloat("VCMPSS F3 0F C2 X", "VCMPSD F2 0F C2 X", "VCMPPS 0F C2 X", "VCMPPD 66 0F C2 X")
	vfmadd231 = takes(readMem, read, update).as("mvr").with(machine.Commutes).byFloat(
		"VFMADD231SS 66 0F38 B9 =4", "VFMADD231SD 66 0F38 B9 W =8", "VFMADD231PS 66 0F38 B8", "VFMADD231PD 66 0F38 B8 W")
	vand    = commuting.bySize("", "", "VANDPS 0F 54", "VANDPD 66 0F 54 Q")
	vor     = commuting.bySize("", "", "VORPS 0F 56", "VORPD 66 0F 56 Q")
	vxor    = commuting.bySize("", "", "VXORPS 0F 57", "VXORPD 66 0F 57 Q")
	vsqrts  = ternary.bySize("", "", "VSQRTSS F3 0F 51 =4", "VSQRTSD F2 0F 51 Q =8")
	vsqrtp  = unary.bySize("", "", "VSQRTPS 0F 51", "VSQRTPD 66 0F 51 Q")
	vrounds = blending.bySize("", "", "VROUNDSS 66 0F3A 0A =4", "VROUNDSD 66 0F3A 0B Q =8")
	vroundp = controlled.bySize("", "", "VROUNDPS 66 0F3A 08", "VROUNDPD 66 0F3A 09 Q")

	// Conversions, by the size of the float that they take, or else of the one that they give. The names that end in X
	// and Y take 16 and 32 bytes.

	vcvts      = ternary.bySize("", "", "VCVTSS2SD F3 0F 5A =4", "VCVTSD2SS F2 0F 5A Q =8")
	vcvtps2pd  = unary.named("VCVTPS2PD 0F 5A :2")
	vcvtpd2psx = unary.named("VCVTPD2PSX 66 0F 5A Q")
	vcvtpd2psy = unary.named("VCVTPD2PSY 66 0F 5A L Q")
	vcvtsi2    = ternary.bySize("", "", "VCVTSI2SSQ F3 0F 2A W =8", "VCVTSI2SDQ F2 0F 2A W =8")
	vcvtdq2    = unary.bySize("", "", "VCVTDQ2PS 0F 5B", "VCVTDQ2PD F3 0F E6 :2")
	vcvtt2si   = truncating.bySize("", "", "VCVTTSS2SI F3 0F 2C =4", "VCVTTSD2SI F2 0F 2C =8")
	vcvtt2siq  = truncating.bySize("", "", "VCVTTSS2SIQ F3 0F 2C W =4", "VCVTTSD2SIQ F2 0F 2C W =8")
	vcvtt2dq   = truncating.bySize("", "", "VCVTTPS2DQ F3 0F 5B", "VCVTTPD2DQX 66 0F E6 Q")
	vcvtt2dqy  = truncating.bySize("", "", "VCVTTPS2DQ F3 0F 5B", "VCVTTPD2DQY 66 0F E6 L Q")
)

// The entries for AVX-512 that no family above has.
var (
	// Mask registers, which have a bit for each lane.

	kmovq        = unary.named("KMOVQ 0F 90 W V")
	kmovqStore   = storing.named("KMOVQ 0F 91 W V")
	kmovqGeneral = unaryReg.named("KMOVQ F2 0F 93 W V")
	kandq        = maskLogic.named("KANDQ 0F 41 W V L")
	korq         = maskLogic.named("KORQ 0F 45 W V L")
	kxorq        = maskLogic.named("KXORQ 0F 47 W V L")
	vpmov2m      = unaryReg.bySize("VPMOVB2M F3 0F38 29 Z", "VPMOVW2M F3 0F38 29 W Z", "VPMOVD2M F3 0F38 39 Z", "VPMOVQ2M F3 0F38 39 W Z")
	vpmovm2      = unaryReg.bySize("VPMOVM2B F3 0F38 28 Z", "VPMOVM2W F3 0F38 28 W Z", "VPMOVM2D F3 0F38 38 Z", "VPMOVM2Q F3 0F38 38 W Z")
	vpcmp        = blending.bySize("VPCMPB 66 0F3A 3F Z", "VPCMPW 66 0F3A 3F W Z", "VPCMPD 66 0F3A 1F Z", "VPCMPQ 66 0F3A 1F W Z")
	vpcmpu       = blending.bySize("VPCMPUB 66 0F3A 3E Z", "VPCMPUW 66 0F3A 3E W Z", "VPCMPUD 66 0F3A 1E Z", "VPCMPUQ 66 0F3A 1E W Z")
	vcmpToOpmask = blending.bySize("", "", "VCMPPS 0F C2 Z", "VCMPPD 66 0F C2 W Z")

	// Moves under a mask register.

	vpblendm = blending.as("kmvr").bySize(
		"VPBLENDMB 66 0F38 66 Z", "VPBLENDMW 66 0F38 66 W Z", "VPBLENDMD 66 0F38 64 Z", "VPBLENDMQ 66 0F38 64 W Z")
	vmovdquOrZero = takes(read, mem, write).as("kmr").bySize(
		"VMOVDQU8 F2 0F 6F ZZ", "VMOVDQU16 F2 0F 6F W ZZ", "VMOVDQU32 F3 0F 6F ZZ", "VMOVDQU64 F3 0F 6F W ZZ")
	vmovdquOrKeep = takes(read, mem, update).as("kmr").bySize(
		"VMOVDQU8 F2 0F 6F Z", "VMOVDQU16 F2 0F 6F W Z", "VMOVDQU32 F3 0F 6F Z", "VMOVDQU64 F3 0F 6F W Z")
	vmovdquStore = takes(read, read, mem).as("krm").with(machine.HasEffect).bySize(
		"VMOVDQU8 F2 0F 7F Z", "VMOVDQU16 F2 0F 7F W Z", "VMOVDQU32 F3 0F 7F Z", "VMOVDQU64 F3 0F 7F W Z")

	// Lanes.

	vextracti64x4 = immReg.named("VEXTRACTI64X4 66 0F3A 3B W Z")
	vinserti64x4  = blending.named("VINSERTI64X4 66 0F3A 3A W Z =32")
	vperm         = ternary.bySize("", "VPERMW 66 0F38 8D W Z", "VPERMD 66 0F38 36 Z", "")
	vpermt2       = takes(readMem, read, update).as("mvr").bySize(
		"", "VPERMT2W 66 0F38 7D W Z", "VPERMT2D 66 0F38 7E Z", "")

	// Truncations of lanes, by the size of the result and then by that of the source.

	vpmov = [...]bySize{
		narrowing.bySize("", "VPMOVWB F3 0F38 30 Z", "VPMOVDB F3 0F38 31 Z", "VPMOVQB F3 0F38 32 Z"),
		narrowing.bySize("", "", "VPMOVDW F3 0F38 33 Z", "VPMOVQW F3 0F38 34 Z"),
		narrowing.bySize("", "", "", "VPMOVQD F3 0F38 35 Z"),
	}

	// Conversions. They take no memory, whose length the result would not tell.

	vcvtpd2psz = unaryReg.named("VCVTPD2PS 66 0F 5A W Z")
	vcvtt2dqz  = unaryReg.with(Truncates).bySize("", "", "VCVTTPS2DQ F3 0F 5B Z", "VCVTTPD2DQ 66 0F E6 W Z")
	vcvtt2qq   = unaryReg.with(Truncates).bySize("", "", "VCVTTPS2QQ 66 0F 7A Z", "VCVTTPD2QQ 66 0F 7A W Z")
	vcvtudq2   = unaryReg.bySize("", "", "VCVTUDQ2PS F2 0F 7A Z", "VCVTUDQ2PD F3 0F 7A Z")
	vcvtqq2    = unaryReg.bySize("", "", "VCVTQQ2PS 0F 5B W Z", "VCVTQQ2PD F3 0F E6 W Z")
	vcvtuqq2   = unaryReg.bySize("", "", "VCVTUQQ2PS F2 0F 7A W Z", "VCVTUQQ2PD F3 0F 7A W Z")
)

// encodings has those of each opcode of the table. It does not change once the package is initialized.
var encodings = map[*machine.Opcode][]encoding{}

// named returns nil for no entry, which stands for an instruction that the set lacks.
func (f form) named(entry string) *machine.Opcode {
	if entry == "" {
		return nil
	}
	op := f.Opcode
	name, text, _ := strings.Cut(entry, " ")
	op.Name = name
	encodings[&op] = parseEncodings(text, f.layout, strings.HasPrefix(name, "V"))
	for _, e := range encodings[&op] {
		if e.onlyVEX {
			op.Traits |= machine.NamesNear
		}
		if e.onlyEVEX {
			op.Traits |= needsAVX512
		}
	}
	return &op
}

// A bySize has the opcodes that do one thing to integers or lanes of 8, 16, 32 and 64 bits.
type bySize [4]*machine.Opcode

func (f form) bySize(byte8, word16, dword32, qword64 string) bySize {
	return bySize{f.named(byte8), f.named(word16), f.named(dword32), f.named(qword64)}
}

// sizeIndex counts one bit as a byte.
func sizeIndex(size int) int { return bits.Len(uint(size-1) / 8) }

func (ops bySize) ofBits(size int) *machine.Opcode { return ops[sizeIndex(size)] }

func (ops bySize) of(s shape) *machine.Opcode { return ops.ofBits(s.Bits) }

// A byFloat has the opcodes that do one thing to floats and doubles, alone and in vectors.
type byFloat struct{ scalar, packed bySize }

func (f form) byFloat(ss, sd, ps, pd string) byFloat {
	return byFloat{f.bySize("", "", ss, sd), f.bySize("", "", ps, pd)}
}

func (ops byFloat) of(s shape) *machine.Opcode {
	if s.IsVector() {
		return ops.packed.of(s)
	}
	return ops.scalar.of(s)
}
