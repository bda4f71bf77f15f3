local a, b, s = 7, 2.5, "10"
print(a + b, a - 1, a * b, a / 2, a // 2, b // a, a % 3, b % a, a ^ b, -a, s + 1, s * "2")
print(a & 3, a | a, a ~ 5, ~a, a << 2, 1 << a, a >> a, a .. s .. b, #s)
return a < b, a <= 7, s < "9", s >= "a", a ~= b, a == 7.0, 0xFF, 1e3, 0x.8p1
