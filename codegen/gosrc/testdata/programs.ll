; Functions that programs.go.txt calls and checks against plain Go.

declare ptr @facet.alloc(i64)
declare void @facet.free(ptr)
declare void @facet.parallel_for(ptr, ptr, i64)
declare double @math.Exp(double)
declare void @note(i64)
declare void @failOffTheCaller(i64)
declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare { i64, i1 } @llvm.smul.with.overflow.i64(i64, i64)
declare { i64, i1 } @llvm.sadd.with.overflow.i64(i64, i64)
declare { i8, i1 } @llvm.ssub.with.overflow.i8(i8, i8)
declare { i32, i1 } @llvm.umul.with.overflow.i32(i32, i32)
declare i32 @llvm.vector.reduce.add.v4i32(<4 x i32>)
declare i1 @llvm.vector.reduce.or.v4i1(<4 x i1>)

@counter = external global i64
@digits = constant [4 x i8] c"7\C2\A79"
@unpadded = global [2 x { i32, [0 x i32] }] [{ i32, [0 x i32] } { i32 1, [0 x i32] zeroinitializer }, { i32, [0 x i32] } { i32 5, [0 x i32] zeroinitializer }]
@table = global { i8, [2 x double] } { i8 -3, [2 x double] [double -0.0, double 2.5] }

; Adds to the first 4 * n elements of each row, through a splat that was hoisted past a call. The loop over the rows
; is assembly too, so it must pause and resume with its counter, its sum and its moving pointer.
define i32 @rows(ptr %first, i64 %stride, i64 %rows, i64 %n, i32 %by) {
entry:
  %one = insertelement <4 x i32> poison, i32 %by, i64 0
  %splat = shufflevector <4 x i32> %one, <4 x i32> poison, <4 x i32> zeroinitializer
  call void @note(i64 1)
  br label %row
row:
  %i = phi i64 [ 0, %entry ], [ %i.next, %done ]
  %at = phi ptr [ %first, %entry ], [ %at.next, %done ]
  %total = phi i32 [ 0, %entry ], [ %total.next, %done ]
  br label %column
column:
  %j = phi i64 [ 0, %row ], [ %j.next, %column ]
  %sum = phi <4 x i32> [ zeroinitializer, %row ], [ %sum.next, %column ]
  %p = getelementptr <4 x i32>, ptr %at, i64 %j
  %old = load <4 x i32>, ptr %p, align 4
  %new = add <4 x i32> %old, %splat
  store <4 x i32> %new, ptr %p, align 4
  %sum.next = add <4 x i32> %sum, %old
  %j.next = add i64 %j, 1
  %more = icmp slt i64 %j.next, %n
  br i1 %more, label %column, label %done
done:
  %part = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %sum.next)
  %total.next = add i32 %total, %part
  %at.next = getelementptr i32, ptr %at, i64 %stride
  %i.next = add i64 %i, 1
  %again = icmp slt i64 %i.next, %rows
  br i1 %again, label %row, label %exit
exit:
  ret i32 %total.next
}

; Finds the first row i with a negative number among four from j + i * step: two exits, a pointer result, row
; pointers loaded in the loop, and two phis that swap.
define { ptr, i64, i64 } @search(ptr %table, i64 %n, i64 %j, i64 %step) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %a = phi i64 [ 1, %entry ], [ %b, %latch ]
  %b = phi i64 [ 2, %entry ], [ %a, %latch ]
  %slot = getelementptr { ptr, i64, i64 }, ptr %table, i64 %i
  %row = load ptr, ptr %slot
  %skew = mul i64 %i, %step
  %column = add i64 %skew, %j
  %p = getelementptr i16, ptr %row, i64 %column
  %v = load <4 x i16>, ptr %p, align 2
  %negative = icmp slt <4 x i16> %v, zeroinitializer
  %any = call i1 @llvm.vector.reduce.or.v4i1(<4 x i1> %negative)
  br i1 %any, label %exit, label %latch
latch:
  %next = add i64 %i, 1
  %end = icmp eq i64 %next, %n
  br i1 %end, label %exit, label %loop
exit:
  %found = phi ptr [ %p, %loop ], [ %table, %latch ]
  %index = phi i64 [ %i, %loop ], [ -1, %latch ]
  %r0 = insertvalue { ptr, i64, i64 } poison, ptr %found, 0
  %r1 = insertvalue { ptr, i64, i64 } %r0, i64 %index, 1
  %r2 = insertvalue { ptr, i64, i64 } %r1, i64 %a, 2
  ret { ptr, i64, i64 } %r2
}

; A vector that lives across a call, and one that is a parameter, cannot be in assembly.
define <2 x double> @exponent(ptr %p, <2 x double> %scale, i32 %lane) {
  %v = load <2 x double>, ptr %p, align 8
  %x = extractelement <2 x double> %v, i32 %lane
  %e = call double @math.Exp(double %x)
  %w = insertelement <2 x double> %v, double %e, i32 %lane
  %r = fmul <2 x double> %w, %scale
  ret <2 x double> %r
}

define internal void @square(ptr %context, i64 %i) {
  %field = getelementptr { i8, ptr }, ptr %context, i32 0, i32 1
  %data = load ptr, ptr %field
  %p = getelementptr <2 x i64>, ptr %data, i64 %i
  %v = load <2 x i64>, ptr %p, align 8
  %w = mul <2 x i64> %v, %v
  store <2 x i64> %w, ptr %p, align 8
  ret void
}

; Squares pairs on several goroutines, in scratch space. Returns the low bits of that space's address.
define i64 @squares(ptr %data, i64 %pairs) {
entry:
  %context = alloca { i8, ptr }
  %bytes = mul i64 %pairs, 16
  %scratch = call ptr @facet.alloc(i64 %bytes)
  %failed = icmp eq ptr %scratch, null
  br i1 %failed, label %none, label %work
work:
  call void @llvm.memmove.p0.p0.i64(ptr %scratch, ptr %data, i64 %bytes, i1 false)
  %field = getelementptr { i8, ptr }, ptr %context, i32 0, i32 1
  store ptr %scratch, ptr %field
  call void @facet.parallel_for(ptr @square, ptr %context, i64 %pairs)
  call void @llvm.memmove.p0.p0.i64(ptr %data, ptr %scratch, i64 %bytes, i1 false)
  %address = ptrtoint ptr %scratch to i64
  call void @facet.free(ptr %scratch)
  %low = and i64 %address, 63
  ret i64 %low
none:
  ret i64 -1
}

; Pointers that stray far from their array must never be formed.
define i8 @stray(ptr %p, i1 %far) {
  %away = getelementptr i8, ptr %p, i64 -100000
  %near = getelementptr i8, ptr %p, i64 -99999
  %either = select i1 %far, ptr %away, ptr %near
  call void @llvm.memset.p0.i64(ptr %either, i8 0, i64 0, i1 false)
  %back = getelementptr i8, ptr %either, i64 100000
  call void @llvm.memset.p0.i64(ptr %p, i8 9, i64 1, i1 false)
  %v = load i8, ptr %back
  ret i8 %v
}

; The stack grows during the call.
define i64 @distance(ptr %a, ptr %b) {
  %x = ptrtoint ptr %a to i64
  call void @note(i64 5000)
  %y = ptrtoint ptr %b to i64
  %d = sub i64 %y, %x
  ret i64 %d
}

define { { i64, i1 }, { i64, i1 }, { i8, i1 }, { i32, i1 } } @overflows(i64 %x, i64 %y) {
  %x8 = trunc i64 %x to i8
  %x32 = trunc i64 %x to i32
  %product = call { i64, i1 } @llvm.smul.with.overflow.i64(i64 %x, i64 %y)
  %sum = call { i64, i1 } @llvm.sadd.with.overflow.i64(i64 %x, i64 %y)
  %difference = call { i8, i1 } @llvm.ssub.with.overflow.i8(i8 -100, i8 %x8)
  %square = call { i32, i1 } @llvm.umul.with.overflow.i32(i32 %x32, i32 %x32)
  %r0 = insertvalue { { i64, i1 }, { i64, i1 }, { i8, i1 }, { i32, i1 } } poison, { i64, i1 } %product, 0
  %r1 = insertvalue { { i64, i1 }, { i64, i1 }, { i8, i1 }, { i32, i1 } } %r0, { i64, i1 } %sum, 1
  %r2 = insertvalue { { i64, i1 }, { i64, i1 }, { i8, i1 }, { i32, i1 } } %r1, { i8, i1 } %difference, 2
  %r3 = insertvalue { { i64, i1 }, { i64, i1 }, { i8, i1 }, { i32, i1 } } %r2, { i32, i1 } %square, 3
  ret { { i64, i1 }, { i64, i1 }, { i8, i1 }, { i32, i1 } } %r3
}

define double @globals(i8 %which) {
entry:
  store i64 7, ptr @counter
  switch i8 %which, label %other [ i8 -1, label %string
                                   i8 5, label %never ]
string:
  %byte = load i8, ptr getelementptr (i8, ptr @digits, i64 3)
  %number = uitofp i8 %byte to double
  ret double %number
other:
  %p = getelementptr { i8, [2 x double] }, ptr @table, i32 0, i32 1, i8 %which
  %v = load double, ptr %p
  ret double %v
never:
  %q = sdiv i8 1, 0
  unreachable
dead:
  br label %other
}

define i1 @endsBefore(ptr %a, i64 %bytes, ptr %b) {
  %end = getelementptr i8, ptr %a, i64 %bytes
  %before = icmp ule ptr %end, %b
  ret i1 %before
}

; The stack may grow at the call of the assembly, which takes the second address.
define i64 @distanceAroundVectors(ptr %a, ptr %b) {
entry:
  %x = ptrtoint ptr %a to i64
  br label %vectors
vectors:
  store <2 x i32> zeroinitializer, ptr %a, align 4
  %y = ptrtoint ptr %b to i64
  %d = sub i64 %y, %x
  ret i64 %d
}

define internal void @task(ptr %context, i64 %i) {
  call void @failOffTheCaller(i64 %i)
  ret void
}

define void @twoTasks() {
  call void @facet.parallel_for(ptr @task, ptr null, i64 2)
  ret void
}

; The variables of the caller must not hide this function. Go would pad the elements of the array.
define i32 @c0(i64 %i) {
  %p = getelementptr { i32, [0 x i32] }, ptr @unpadded, i64 %i
  %v = load i32, ptr %p
  ret i32 %v
}

define float @callsC0() {
  %n = call i32 @c0(i64 1)
  %x = sitofp i32 %n to float
  %half = fmul float %x, 0.5
  ret float %half
}
