--[==[ long
comment ]==]
local name = "hello" -- short
return name, 'a\tb\x41\065\u{20AC}\z
  c\\', [[long
string]], "a string that is too long for Lua to keep only one copy of"
