extends EngineTest

const BOTH := "res://fixtures/v1/both.ghost"


func test_a_code_carries_the_whole_file_through_a_message_or_a_link():
	for type in [GhostData, SReplay.Recording]:
		var sent = type.new()
		sent.load(BOTH)
		var code = sent.save_to_text()
		check_eq(code.uri_encode(), code)
		var message = "Beat this!\n%s\r\n%s see you" % [code.left(50), code.substr(50)]
		for text in [code, message, "https://example.com/?run=%s&lap=1" % code]:
			var received = type.new()
			check_eq(received.load_from_text(text), OK, received.get_error_message())
			check_eq(received.save_to_buffer(), sent.save_to_buffer())


func test_a_name_entered_later_is_in_the_code():
	var sent = GhostData.new()
	sent.load(BOTH)
	sent.metadata["name"] = "Zoë"
	var received = GhostData.new()
	received.load_from_text(sent.save_to_text())
	check_eq(received.metadata["name"], "Zoë")


func test_a_bad_code_gives_its_cause_and_changes_nothing():
	for type in [GhostData, SReplay.Recording]:
		var held = type.new()
		check_eq(held.save_to_text(), "")
		check("holds no" in held.get_error_message())
		held.load(BOTH)
		var code = held.save_to_text()
		var altered = code
		altered[40] = "b" if code[40] == "a" else "a"
		var cases = [
			["hello", ERR_FILE_UNRECOGNIZED, "no share code"],
			[code.left(-1), ERR_FILE_EOF, "cut short"],
			[altered, ERR_FILE_CORRUPT, "altered"],
		]
		for case in cases:
			check_eq(held.load_from_text(case[0]), case[1])
			check(case[2] in held.get_error_message(), held.get_error_message())
		check_eq(held.save_to_text(), code)
