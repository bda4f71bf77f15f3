print(os.date("!%Y-%m-%d %H:%M:%S"), os.date("!*t", 86400).day, os.clock(), os.getenv("HOME"), os.setlocale("C"))
return os.difftime(os.time(), os.time{year = 2020, month = 2, day = 30})
