; Typed pointers, debug intrinsics and memory attributes as LLVM 14 and 15 wrote them.
source_filename = "typed.c"

%node = type { %node*, void (%node*, i8 addrspace(1)*)*, [2 x i32] }

@head = global %node zeroinitializer
@bytes = global i8* bitcast (%node* @head to i8*)
@field = global i32* getelementptr inbounds (%node, %node* @head, i64 0, i32 2, i64 1)

define i32 @sum(%node* nocapture readonly %n, %node* byval(%node) %copy) #0 !dbg !3 {
  %slot = alloca %node*, align 8
  call void @llvm.dbg.declare(metadata %node** %slot, metadata !5, metadata !DIExpression()), !dbg !7
  store volatile %node* %n, %node** %slot, align 8
  %raw = bitcast %node* %copy to i8*
  call void @llvm.memset.p0i8.i64(i8* align 8 %raw, i8 0, i64 8, i1 false)
  %at = getelementptr inbounds %node, %node* %n, i64 0, i32 1
  %f = load void (%node*, i8 addrspace(1)*)*, void (%node*, i8 addrspace(1)*)** %at
  call void %f(%node* null, i8 addrspace(1)* null), !dbg !7
  ret i32 0
}

declare void @llvm.dbg.declare(metadata, metadata, metadata)
declare void @llvm.memset.p0i8.i64(i8* nocapture writeonly, i8, i64, i1 immarg)

attributes #0 = { argmemonly nounwind }

!llvm.dbg.cu = !{!1}
!llvm.module.flags = !{!0}

!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C99, file: !2, emissionKind: FullDebug)
!2 = !DIFile(filename: "typed.c", directory: "/")
!3 = distinct !DISubprogram(name: "sum", file: !2, line: 1, type: !4, spFlags: DISPFlagDefinition, unit: !1)
!4 = !DISubroutineType(types: !{})
!5 = !DILocalVariable(name: "n", arg: 1, scope: !3, type: !6)
!6 = !DIBasicType(name: "long", size: 64, encoding: DW_ATE_signed)
!7 = !DILocation(line: 1, column: 9, scope: !3)
