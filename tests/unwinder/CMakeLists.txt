add_executable(stepper stepper.c debuggee_ptrace.c debuggee_qemu.c)
target_link_libraries(stepper image)
