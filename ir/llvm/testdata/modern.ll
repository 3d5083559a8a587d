source_filename = "modern.c"
target datalayout = "e-m:e-p270:32:32-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

module asm ".globl marker"

%pair = type { i32, %"odd name" }
%"odd name" = type <{ i8, [3 x half] }>
%hidden = type opaque
%0 = type { ptr addrspace(3) }

$shared = comdat any
$group = comdat nodeduplicate

@0 = private unnamed_addr constant [4 x i8] c"a\22\\\00", align 1
@"1" = global i128 170141183460469231731687303715884105727
@shared = linkonce_odr dso_local hidden global %pair { i32 -1, %"odd name" <{ i8 2, [3 x half] [half 0xH3C00, half undef, half poison] }> }, comdat, align 4, !note !0 #1
@local = internal thread_local(initialexec) global x86_fp80 0xK3FFF8000000000000000, section ".tdata", no_sanitize_address
@far = external addrspace(3) externally_initialized global %hidden
@maybe = extern_weak global %0
@floats = constant [4 x float] [float 1.5, float -0.0, float 0x7FF4000000000000, float 0x3FB99999A0000000]
@table16 = constant [2 x [3 x i16]] [[3 x i16] [i16 1, i16 -2, i16 65535], [3 x i16] [i16 4, i16 undef, i16 u0xFF]]
@spellings = constant [5 x i128] [i128 u0x1F, i128 s0x0005, i128 340282366920938463463374607431768211455, i128 18446744073709551616, i128 -7]
@truths = constant [2 x i1] [i1 1, i1 false]
@lanes = global <4 x i16> splat (i16 7)
@targets = constant [2 x ptr] [ptr blockaddress(@control, %3), ptr blockaddress(@control, %named)]
@inside = global ptr getelementptr inbounds nuw (i8, ptr @shared, i64 4)
@table = global ptr getelementptr inbounds inrange(-8, 8) ([2 x ptr], ptr @targets, i64 0, i64 1)
@offset = global i32 trunc (i64 sub (i64 ptrtoint (ptr dso_local_equivalent @external to i64), i64 ptrtoint (ptr @offset to i64)) to i32)
@llvm.used = appending global [1 x ptr] [ptr @other], section "llvm.metadata"

@other = weak_odr alias i32, getelementptr (i8, ptr @lanes, i64 2)
@picked = ifunc void (), ptr @resolver

declare !note !0 extern_weak void @external(...) local_unnamed_addr #0
declare i32 @personality(...)
declare cc 11 void @takes(ptr byval(%pair) align 8, i8 signext range(i8 0, 5), float nofpclass(nan inf) "key"="value")

define internal ptr @resolver() section "s" comdat($group) align 16 gc "shadow-stack" prefix i32 1 {
  ret ptr null
}

define i32 @control(i32 %0, ptr %to) {
  switch i32 %0, label %3 [
    i32 1, label %named
    i32 -2, label %named
    i32 3, label %2
  ], !prof !{!"branch_weights", i32 1, i32 2, i32 3, i32 4}
2:
  indirectbr ptr %to, [label %3, label %named]
3:
  callbr void asm sideeffect "jmp ${0:l}", "!i"() to label %"the end" [label %named]
named:
  %v = phi i32 [ 1, %1 ], [ 1, %1 ], [ %0, %2 ], [ %late, %named ], [ 0, %3 ]
  %late = add nuw nsw i32 %v, 1
  %again = icmp samesign ult i32 %late, 9
  br i1 %again, label %named, label %"the end", !llvm.loop !1
"the end":
  unreachable
}

define void @memory(ptr %p, i64 %n) {
  %a = alloca i32, i64 %n, align 16
  %b = alloca swifterror ptr
  %c = alloca i8, addrspace(5)
  %v = load atomic volatile i32, ptr %p syncscope("singlethread") acquire, align 4
  store volatile i32 %v, ptr %a, align 4, !nontemporal !{i32 1}
  %x = cmpxchg weak ptr %p, i32 %v, i32 0 acq_rel monotonic, align 4
  %ok = extractvalue { i32, i1 } %x, 1
  %y = insertvalue { i32, i1 } %x, i1 %ok, 1
  %z = atomicrmw volatile fadd ptr %p, float 1.0 seq_cst, align 4
  fence release
  %w = va_arg ptr %p, double
  %i = ptrtoaddr ptr %p to i64
  call void @llvm.assume(i1 true) [ "align"(ptr %p, i64 %n), "nonnull"(ptr %a) ]
  notail call cc 11 void @takes(ptr byval(%pair) align 8 %p, i8 signext 1, float %z) nounwind
  %r = call double @llvm.experimental.constrained.fadd.f64(double %w, double %w, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  ret void
}

define void @forward(ptr %f, ...) {
  musttail call void (ptr, ...) %f(ptr %f, ...)
  ret void
}

define <2 x i64> @vectors(<4 x float> %x, ptr %p, <vscale x 2 x i64> %s) {
  %a = fmul nnan arcp <4 x float> %x, <float 1.0, float 2.0, float undef, float 4.0>
  %b = fneg fast <4 x float> %a
  %c = shufflevector <4 x float> %a, <4 x float> %b, <2 x i32> <i32 7, i32 poison>
  %d = fcmp ninf ueq <2 x float> %c, zeroinitializer
  %e = zext nneg <2 x i1> %d to <2 x i64>
  %f = getelementptr %pair, ptr %p, <2 x i64> %e, i32 1
  %g = ptrtoint <2 x ptr> %f to <2 x i64>
  %h = or disjoint <2 x i64> %g, %e
  %t = icmp eq <vscale x 2 x i64> %s, splat (i64 1)
  %u = select <vscale x 2 x i1> %t, <vscale x 2 x i64> %s, <vscale x 2 x i64> zeroinitializer
  %q = getelementptr <vscale x 2 x i64>, ptr %p, i64 1
  store <vscale x 2 x i64> %u, ptr %q
  %l = extractelement <vscale x 2 x i64> %u, i32 0
  %m = insertelement <2 x i64> %h, i64 %l, i8 1
  %n = freeze <2 x i64> %m
  ret <2 x i64> %n
}

define i32 @unwinds() personality ptr @personality {
  %v = invoke noundef i32 (...) @personality(i32 1) #0
          to label %fine unwind label %pad
fine:
  ret i32 %v
pad:
  %e = landingpad { ptr, i32 }
          cleanup
          catch ptr @shared
          filter [1 x ptr] [ptr @lanes]
  resume { ptr, i32 } %e
}

define void @funclets() personality ptr @personality {
  invoke void (...) @external() to label %done unwind label %dispatch
dispatch:
  %s = catchswitch within none [label %handler] unwind label %clean
handler:
  %c = catchpad within %s [ptr null, i32 64]
  call void (...) @external() [ "funclet"(token %c) ]
  catchret from %c to label %done
clean:
  %k = cleanuppad within none []
  cleanupret from %k unwind to caller
done:
  ret void
}

define i32 @debugged(i32 %x) !dbg !5 {
    #dbg_value(!DIArgList(i32 %x, i32 %y), !7, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus, DW_OP_stack_value), !9)
  %y = sdiv exact i32 %x, 2, !dbg !9
    #dbg_value(i32 %y, !7, !DIExpression(), !9)
  ret i32 %y, !dbg !DILocation(line: 4, scope: !5)
}

declare void @llvm.assume(i1)
declare double @llvm.experimental.constrained.fadd.f64(double, double, metadata, metadata)

attributes #0 = { cold alignstack=16 memory(read, argmem: readwrite) "a b"="\01" "flag" }
attributes #1 = { "bss-section"="x" }

!llvm.dbg.cu = !{!3}
!llvm.module.flags = !{!2}

!0 = !{ptr @resolver, null, !"text", !{}, !GenericDINode(tag: 3, header: "h", operands: {!"a", null, !1, !{}})}
!1 = distinct !{!1}
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DICompileUnit(language: DW_LANG_C11, file: !4, emissionKind: FullDebug)
!4 = !DIFile(filename: "caf\C3\A9.c", directory: "/")
!5 = distinct !DISubprogram(name: "debugged", scope: null, file: !4, line: 2, type: !6, flags: DIFlagPrototyped | DIFlagArtificial, spFlags: DISPFlagDefinition, unit: !3)
!6 = !DISubroutineType(types: !{})
!7 = !DILocalVariable(name: "y", scope: !5, type: !8)
!8 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!9 = !DILocation(line: 3, column: 7, scope: !5)
