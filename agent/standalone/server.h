/* server.h: the diagnostics server. One thread serves every port, client and trace. */
#pragma once

/* Opens the ports and the trace that the environment asks for. The traces are ended at exit. */
void server_start(void);
/* Returns once each port that suspends the program's start has resumed it. */
void server_await_resumption(void);
