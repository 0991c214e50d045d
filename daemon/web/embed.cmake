# Writes OUTPUT, which defines assets() of assets.h as the text files under PAGE and the file CHART_JS.

function(embed path file)
  file(READ ${file} text)
  file(APPEND ${OUTPUT} "{\"/${path}\", R\"embedded(${text})embedded\"},\n")
endfunction()

file(WRITE ${OUTPUT} [[
#include "daemon/web/assets.h"
const oddline::web::Assets& oddline::web::assets() {
static const Assets all{
]])
file(GLOB_RECURSE paths RELATIVE ${PAGE} ${PAGE}/*.html ${PAGE}/*.css ${PAGE}/*.js ${PAGE}/*.svg)
foreach(path IN LISTS paths)
  embed(${path} ${PAGE}/${path})
endforeach()
embed(chart.min.js ${CHART_JS})
file(APPEND ${OUTPUT} "};\nreturn all;\n}\n")
