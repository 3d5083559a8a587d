; Code is in address space 1, and inline assembly in address space 0.
target datalayout = "e-P1-p:16:8-i8:8-i16:8-i32:8-i64:8-f32:8-f64:8-n8:16-a:8"

define void @wait(ptr %data) addrspace(1) {
  call addrspace(0) void asm sideeffect "nop", ""()
  call addrspace(0) void %data()
  call addrspace(1) void @wait(ptr %data)
  ret void
}
