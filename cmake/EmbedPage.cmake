# cmake -DFOLDER=export/views/page -DSCRIPTS=A.js;B.js -DOUTPUT=FILE.c -P EmbedPage.cmake
# Puts the style and the scripts into page.html, and writes that as two C arrays: what comes before
# the report's data, and what comes after.
cmake_minimum_required(VERSION 3.18)

# A Content-Security-Policy names what may run by its SHA-256, in base64.
function(policy_hash text result)
  set(alphabet ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/)
  string(SHA256 hex "${text}")
  string(REGEX MATCHALL "..." triples "${hex}00") # three hex digits make two letters
  foreach(triple ${triples})
    foreach(shift 6 0)
      math(EXPR index "(0x${triple} >> ${shift}) & 63")
      string(SUBSTRING ${alphabet} ${index} 1 letter)
      string(APPEND letters ${letter})
    endforeach()
  endforeach()
  string(SUBSTRING ${letters} 0 43 letters)
  set(${result} "${letters}=" PARENT_SCOPE)
endfunction()

function(append_array name template)
  string(CONFIGURE "${template}" text @ONLY)
  string(HEX "${text}" hex)
  string(REGEX REPLACE ".." "0x\\0," bytes "${hex}")
  file(APPEND ${OUTPUT} "const unsigned char ${name}[] = {${bytes}0};\n")
endfunction()

file(READ ${FOLDER}/page.css STYLE)
foreach(name ${SCRIPTS})
  file(READ ${FOLDER}/${name} text)
  string(APPEND SCRIPT "\n${text}")
endforeach()
policy_hash("${STYLE}" STYLE_HASH)
policy_hash("${SCRIPT}" SCRIPT_HASH)

file(READ ${FOLDER}/page.html page)
string(REGEX REPLACE "@DATA@.*" "" head "${page}")
string(REGEX REPLACE ".*@DATA@" "" tail "${page}")
file(WRITE ${OUTPUT} "#include \"export/views/html_page.h\"\n")
append_array(html_page_head "${head}")
append_array(html_page_tail "${tail}")
