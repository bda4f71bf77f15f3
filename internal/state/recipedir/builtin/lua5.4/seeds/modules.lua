package.preload.mine = function(name) return {name = name} end
print(require("mine").name, pcall(require, "absent.module"))
return package.searchpath("name", "./?.lua"), package.loadlib("library.so", "open")
