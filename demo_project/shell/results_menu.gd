class_name ResultsMenu
extends Menu
## The times of a finished course, and what to do next.


func _init() -> void:
	super()
	var course := Game.course
	var race := course.race
	var is_void := not race.get_void_reason().is_empty()
	var medal := "" if is_void else race.get_medal(race.get_total_time())
	var heading := "New best!" if course.improved else "Finished"
	add_label("%s  %s medal" % [heading, medal] if medal else heading, &"Heading")
	add_label("Void" if is_void else GhostHud.format_time(race.get_total_time()), &"Times")
	if course.lap_times.size() > 1:
		add_label("   ".join(course.lap_times.map(GhostHud.format_time)), &"Note")
	var best := GhostHud.format_time(race.get_ghost_time(GhostRace.SOURCE_PERSONAL_BEST))
	var developer := GhostHud.format_time(race.get_ghost_time(GhostRace.SOURCE_DEVELOPER))
	add_label("Your best %s     Developer %s" % [best, developer], &"Note")

	var ids := Game.COURSES.keys()
	var next: String = ids[(ids.find(race.level_id) + 1) % ids.size()]
	add_button("Race again", Game.play.bind(race.level_id))
	add_button("Next: " + next.capitalize(), Game.play.bind(next))
	if SReplay.recording:
		add_button("Watch replay", func() -> void: open(ReplayScreen.new()))
	add_button("All my attempts at once", func() -> void: open(AttemptsScreen.new()))
	add_button("Options and sharing", func() -> void: open(OptionsMenu.new()))
	add_button("Title screen", Game.show_title)


func _back() -> void:
	Game.show_title()
