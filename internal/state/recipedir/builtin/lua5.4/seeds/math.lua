math.randomseed(7)
print(math.random(), math.random(1, 6), math.abs(-2), math.ceil(1.5), math.floor(1.5), math.fmod(7, 3), math.modf(2.5))
print(math.sqrt(2), math.exp(1), math.log(8, 2), math.sin(1), math.cos(1), math.tan(1), math.asin(1), math.acos(1), math.atan(1, 2))
return math.max(1, 2), math.min(1, 2), math.deg(1), math.rad(1), math.tointeger(3.0), math.type(1), math.ult(1, -1)
