define internal void @scale_column(ptr %a, i64 %n, i64 %j) {
entry:
  br label %head
head:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %more = icmp slt i64 %i, %n
  br i1 %more, label %body, label %exit
body:
  %cell = getelementptr inbounds [1024 x double], ptr %a, i64 %i, i64 %j
  %old = load double, ptr %cell
  %new = fmul double %old, 1.5
  store double %new, ptr %cell
  %next = add nsw i64 %i, 1
  br label %head
exit:
  ret void
}

define void @scale(ptr %a, i64 %n) {
entry:
  br label %head
head:
  %j = phi i64 [ 0, %entry ], [ %next, %body ]
  %more = icmp slt i64 %j, %n
  br i1 %more, label %body, label %exit
body:
  call void @scale_column(ptr %a, i64 %n, i64 %j)
  %next = add nsw i64 %j, 1
  br label %head
exit:
  ret void
}
