module format1

go 1.22
