# Gives the inner names of OUTPUT.o a prefix, so that none can clash with the user's, and writes
# OUTPUT.wraps. Linked.cmake runs it.
execute_process(COMMAND ${NM} --extern-only --defined-only --portability ${OUTPUT}.o
                OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
string(REGEX REPLACE " [^\n]*\n" ";" symbols "${listing}")

foreach(symbol ${symbols})
  if(symbol MATCHES "^__wrap_(.*)")
    string(APPEND wraps "-Wl,--wrap=${CMAKE_MATCH_1}\n")
  elseif(NOT symbol MATCHES "^aotsym_")
    list(APPEND renames --redefine-sym ${symbol}=aotsym_${NAME}_${symbol})
  endif()
endforeach()

execute_process(COMMAND ${OBJCOPY} ${renames} ${OUTPUT}.o COMMAND_ERROR_IS_FATAL ANY)
file(WRITE ${OUTPUT}.wraps "${wraps}")
