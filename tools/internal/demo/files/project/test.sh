. ./cart.sh
check() {
  [ "$(total "$1" "$2")" = "$3" ] || { echo "FAIL: total $1 $2 is $(total "$1" "$2"), want $3"; exit 1; }
}
check 250 9 2250
check 250 10 2250
check 250 20 4500
echo "3 checks passed"
