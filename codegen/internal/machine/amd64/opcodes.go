package amd64

import (
	"math/bits"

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

// A form is an opcode without its name.
type form machine.Opcode

func takes(roles ...machine.Role) form { return form{Roles: roles} }

func (f form) with(traits machine.Trait) form {
	f.Traits |= traits
	return f
}

var (
	unary      = takes(readMem, write)
	unaryReg   = takes(read, write)
	ternary    = takes(readMem, read, write) // the second operand, combined with the first
	commuting  = ternary.with(machine.Commutes)
	inPlace    = takes(readMem, update)
	controlled = takes(read, readMem, write) // by a constant or a count, which comes first
	immReg     = takes(read, read, write)
	blending   = takes(read, readMem, read, write) // by a constant or a mask, which comes first
	truncating = unary.with(Truncates)
	loading    = takes(mem, write)
	storing    = takes(read, mem).with(machine.HasEffect)
	wide       = form{Roles: []machine.Role{readMem}, Implicit: []machine.Reg{ax, dx}}
)

// The table. Its names are those of Go's assembler.
var (
	// Integers in general registers.

	movq     = unary.named("MOVQ")
	movzx    = unary.bySize("MOVBQZX", "MOVWQZX", "MOVLQZX", "MOVQ")
	movsx    = unary.bySize("MOVBQSX", "MOVWQSX", "MOVLQSX", "MOVQ")
	movStore = storing.bySize("MOVB", "MOVW", "MOVL", "MOVQ")
	leaq     = loading.named("LEAQ")
	addq     = inPlace.named("ADDQ")
	subq     = inPlace.named("SUBQ")
	andq     = inPlace.named("ANDQ")
	orq      = inPlace.named("ORQ")
	xorq     = inPlace.named("XORQ")
	imulq    = inPlace.named("IMULQ")
	imul3q   = controlled.named("IMUL3Q")
	mulWide  = wide.named("MULQ")
	imulWide = wide.named("IMULQ")
	divq     = wide.named("DIVQ")
	idivq    = wide.named("IDIVQ")
	negq     = takes(update).named("NEGQ")
	bswapq   = takes(update).named("BSWAPQ")
	shlq     = takes(read, update).named("SHLQ")
	shrq     = takes(read, update).named("SHRQ")
	sarq     = takes(read, update).named("SARQ")
	shlxq    = controlled.named("SHLXQ")
	shrxq    = controlled.named("SHRXQ")
	sarxq    = controlled.named("SARXQ")
	popcntq  = unary.named("POPCNTQ")
	lzcntq   = unary.named("LZCNTQ")
	tzcntq   = unary.named("TZCNTQ")

	// Pauses. Each way out of machine code spells these in its own way.

	// Thread gives an address by which MustPause knows the running thread.
	Thread = takes(write).named("THREAD")
	// MustPause compares so that "not above" means that the host wants the thread.
	MustPause = takes(read).with(machine.Compares).named("MUSTPAUSE")
	// Pause lets the host have it, and keeps all registers but the flags.
	Pause = takes().with(machine.HasEffect).named("PAUSE")

	// Flags.

	icmp   = takes(readMem, readMem).with(machine.Compares).bySize("CMPB", "CMPW", "CMPL", "CMPQ")
	vucomi = takes(readMem, read).with(machine.Compares).bySize("", "", "VUCOMISS", "VUCOMISD")
	testl  = takes(read, readMem).with(machine.Compares).named("TESTL")
	setcc  = takes(write).with(machine.ReadsFlags).named("SET")
	cmovq  = inPlace.with(machine.ReadsFlags).named("CMOVQ")

	// Moves of vector registers.

	vmovups        = unary.named("VMOVUPS")
	vmovupsStore   = storing.named("VMOVUPS")
	vmovLow        = loading.bySize("", "VPBROADCASTW", "VMOVSS", "VMOVSD")
	vmovLowStore   = storing.bySize("", "", "VMOVSS", "VMOVSD")
	vpextrwStore   = takes(read, read, mem).with(machine.HasEffect).named("VPEXTRW")
	vpmaskmov      = takes(mem, read, write).bySize("", "", "VPMASKMOVD", "VPMASKMOVQ")
	vpmaskmovStore = takes(read, read, mem).with(machine.HasEffect).bySize("", "", "VPMASKMOVD", "VPMASKMOVQ")
	vmovq          = unaryReg.named("VMOVQ")
	vmovmsk        = unaryReg.bySize("VPMOVMSKB", "", "VMOVMSKPS", "VMOVMSKPD")

	// Lanes.

	vpbroadcast  = unary.bySize("VPBROADCASTB", "VPBROADCASTW", "VPBROADCASTD", "VPBROADCASTQ")
	vbroadcast   = unary.bySize("", "", "VBROADCASTSS", "VBROADCASTSD")
	vmovddup     = unary.named("VMOVDDUP")
	vpextr       = immReg.bySize("VPEXTRB", "VPEXTRW", "VPEXTRD", "VPEXTRQ")
	vpinsr       = blending.bySize("VPINSRB", "VPINSRW", "VPINSRD", "VPINSRQ")
	vinsertps    = blending.named("VINSERTPS")
	vmovlpd      = takes(mem, read, write).named("VMOVLPD")
	vmovhpd      = takes(mem, read, write).named("VMOVHPD")
	vextracti128 = immReg.named("VEXTRACTI128")
	vinserti128  = blending.named("VINSERTI128")
	vpermil      = controlled.bySize("", "", "VPERMILPS", "VPERMILPD")
	vpermq       = controlled.named("VPERMQ")
	vpermd       = ternary.named("VPERMD")
	vpshufb      = ternary.named("VPSHUFB")
	vpunpckl     = ternary.bySize("", "VPUNPCKLWD", "VPUNPCKLDQ", "")
	vunpcklpd    = ternary.named("VUNPCKLPD")
	vpblendd     = blending.named("VPBLENDD")
	vblendpd     = blending.named("VBLENDPD")
	vblendv      = blending.bySize("VPBLENDVB", "VPBLENDVB", "VBLENDVPS", "VBLENDVPD")

	// Integers in vectors.

	vpadd    = commuting.bySize("VPADDB", "VPADDW", "VPADDD", "VPADDQ")
	vpsub    = ternary.bySize("VPSUBB", "VPSUBW", "VPSUBD", "VPSUBQ")
	vpmull   = commuting.bySize("", "VPMULLW", "VPMULLD", "")
	vpmulhw  = commuting.named("VPMULHW")
	vpmulhuw = commuting.named("VPMULHUW")
	vpmuldq  = commuting.named("VPMULDQ")
	vpmuludq = commuting.named("VPMULUDQ")
	vpand    = commuting.named("VPAND")
	vpandn   = ternary.named("VPANDN")
	vpor     = commuting.named("VPOR")
	vpxor    = commuting.named("VPXOR")
	vpsll    = immReg.bySize("", "VPSLLW", "VPSLLD", "VPSLLQ")
	vpsrl    = immReg.bySize("", "VPSRLW", "VPSRLD", "VPSRLQ")
	vpsra    = immReg.bySize("", "VPSRAW", "VPSRAD", "")
	vpsllv   = ternary.bySize("", "", "VPSLLVD", "VPSLLVQ")
	vpsrlv   = ternary.bySize("", "", "VPSRLVD", "VPSRLVQ")
	vpsrav   = ternary.bySize("", "", "VPSRAVD", "")
	vpcmpeq  = commuting.bySize("VPCMPEQB", "VPCMPEQW", "VPCMPEQD", "VPCMPEQQ")
	vpcmpgt  = ternary.bySize("VPCMPGTB", "VPCMPGTW", "VPCMPGTD", "VPCMPGTQ")
	vpmins   = commuting.bySize("VPMINSB", "VPMINSW", "VPMINSD", "")
	vpmaxs   = commuting.bySize("VPMAXSB", "VPMAXSW", "VPMAXSD", "")
	vpminu   = commuting.bySize("VPMINUB", "VPMINUW", "VPMINUD", "")
	vpmaxu   = commuting.bySize("VPMAXUB", "VPMAXUW", "VPMAXUD", "")
	vpabs    = unary.bySize("VPABSB", "VPABSW", "VPABSD", "")

	// Extensions of lanes, by the size of the source and then by that of the result.

	vpmovzx = [...]bySize{
		unary.bySize("", "VPMOVZXBW", "VPMOVZXBD", "VPMOVZXBQ"),
		unary.bySize("", "", "VPMOVZXWD", "VPMOVZXWQ"),
		unary.bySize("", "", "", "VPMOVZXDQ"),
	}
	vpmovsx = [...]bySize{
		unary.bySize("", "VPMOVSXBW", "VPMOVSXBD", "VPMOVSXBQ"),
		unary.bySize("", "", "VPMOVSXWD", "VPMOVSXWQ"),
		unary.bySize("", "", "", "VPMOVSXDQ"),
	}

	// Floats. The scalar forms of those with one source take it twice.

	vadd      = commuting.byFloat("VADDSS", "VADDSD", "VADDPS", "VADDPD")
	vsub      = ternary.byFloat("VSUBSS", "VSUBSD", "VSUBPS", "VSUBPD")
	vmul      = commuting.byFloat("VMULSS", "VMULSD", "VMULPS", "VMULPD")
	vdiv      = ternary.byFloat("VDIVSS", "VDIVSD", "VDIVPS", "VDIVPD")
	vmin      = ternary.byFloat("VMINSS", "VMINSD", "VMINPS", "VMINPD")
	vmax      = ternary.byFloat("VMAXSS", "VMAXSD", "VMAXPS", "VMAXPD")
	vcmp      = blending.byFloat("VCMPSS", "VCMPSD", "VCMPPS", "VCMPPD")
	vfmadd231 = takes(readMem, read, update).with(machine.Commutes).byFloat("VFMADD231SS", "VFMADD231SD", "VFMADD231PS", "VFMADD231PD")
	vand      = commuting.bySize("", "", "VANDPS", "VANDPD")
	vor       = commuting.bySize("", "", "VORPS", "VORPD")
	vxor      = commuting.bySize("", "", "VXORPS", "VXORPD")
	vsqrts    = ternary.bySize("", "", "VSQRTSS", "VSQRTSD")
	vsqrtp    = unary.bySize("", "", "VSQRTPS", "VSQRTPD")
	vrounds   = blending.bySize("", "", "VROUNDSS", "VROUNDSD")
	vroundp   = controlled.bySize("", "", "VROUNDPS", "VROUNDPD")

	// Conversions, by the size of the float that they take, or else of the one that they give. The names that end in X
	// and Y take 16 and 32 bytes.

	vcvts      = ternary.bySize("", "", "VCVTSS2SD", "VCVTSD2SS")
	vcvtps2pd  = unary.named("VCVTPS2PD")
	vcvtpd2psx = unary.named("VCVTPD2PSX")
	vcvtpd2psy = unary.named("VCVTPD2PSY")
	vcvtsi2    = ternary.bySize("", "", "VCVTSI2SSQ", "VCVTSI2SDQ")
	vcvtdq2    = unary.bySize("", "", "VCVTDQ2PS", "VCVTDQ2PD")
	vcvtt2si   = truncating.bySize("", "", "VCVTTSS2SI", "VCVTTSD2SI")
	vcvtt2siq  = truncating.bySize("", "", "VCVTTSS2SIQ", "VCVTTSD2SIQ")
	vcvtt2dq   = truncating.bySize("", "", "VCVTTPS2DQ", "VCVTTPD2DQX")
	vcvtt2dqy  = truncating.bySize("", "", "VCVTTPS2DQ", "VCVTTPD2DQY")
)

// named returns nil for no name, which stands for an instruction that the set lacks.
func (f form) named(name string) *machine.Opcode {
	if name == "" {
		return nil
	}
	op := machine.Opcode(f)
	op.Name = name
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

func (ops bySize) of(s shape) *machine.Opcode { return ops.ofBits(s.bits) }

// A byFloat has the opcodes that do one thing to floats and doubles, alone and in vectors.
type byFloat struct{ scalar, packed bySize }

func (f form) byFloat(ss, sd, ps, pd string) byFloat {
	return byFloat{f.bySize("", "", ss, sd), f.bySize("", "", ps, pd)}
}

func (ops byFloat) of(s shape) *machine.Opcode {
	if s.isVector() {
		return ops.packed.of(s)
	}
	return ops.scalar.of(s)
}
