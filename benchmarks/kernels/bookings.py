def busy_minutes(bookings):
    bookings.sort(key=lambda booking: booking["start"])
    busy = reached = 0
    for booking in bookings:
        if booking["finish"] > reached:
            busy += booking["finish"] - max(booking["start"], reached)
            reached = booking["finish"]
    return busy


def main():
    total, seed = 0, 11
    for _ in range(3000):
        bookings = []
        for _ in range(200):
            seed = (seed * 1103 + 12345) % 1000003
            bookings.append({"start": seed % 1440, "finish": seed % 1440 + seed % 11 + 1})
        total += busy_minutes(bookings)
    print(total)


main()
